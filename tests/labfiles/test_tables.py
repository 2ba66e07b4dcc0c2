import io
import zipfile

import openpyxl
import pytest

from labfiles.errors import BadInput
from labfiles.tables import read_any_table, read_table

CLEAN = "id,mass_g\n010,0.75\n011,1.125\n"
RIGHT = [("010", 0.75), ("011", 1.125)]


def read(path):
    rows = read_table(path, ["id", "mass_g"])
    return [(row["id"], row.number("mass_g", unit="g", low=0)) for row in rows]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace(",", "   "),
        "sep=;\nid;mass_g\n010;0,75\n011;1,125",
        "id;mass_g;age_s\n;(g);s\n010;750 mg\n011;1,125",
        'id,mass_g\n010,"0,75"\n011,"1,125"',
        "Wägung, März; 20 °C\n\nID;Mass (g);\n;;\n010;0,75 g;\n\n011;1125 mg;\n".encode("cp1252"),
        'note,MassG,id\n"two\nlines",0.75,010\n# a remark\nnote,MassG,id\n,1.125,011\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved, content):
    assert read(saved(content)) == RIGHT


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no table"),
        ("id;weight\n1;2", r"no column mass_g \(found: id, weight\)"),
        ("id,mass_g,Mass g\n1,2,3", "two columns called mass_g"),
        ("Title\n\nid,mass_g\n1,-2", "row 4, column mass_g: '-2' is impossible"),
        ("id,mass_g\n1,0.7\n2", "row 3, column mass_g: the cell is empty"),
        ('id,mass_g\n1,0.7\n2,"1,234"', "row 3, column mass_g: '1,234' is ambiguous"),
        ("id,mass_g\n1,0,75", "row 2, column 3: .* decimal commas"),
        ('id,mass_g,note\n1,2,"open\n3,4,\n', "row 2: a quote"),
        ('id,mass_g,note\n1,2,"\n3,4,"\n', "row 2: a quote"),
        (b"PK\x03\x04 cut short", "cannot be read as a workbook"),
        (b"\xd0\xcf\x11\xe0", "old or locked Excel"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(saved, content, message):
    with pytest.raises(BadInput, match=message):
        read(saved(content))


def test_a_workbook_is_searched_for_the_one_sheet_with_the_table(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "table.xlsx"
    sheet = book.create_sheet("Weights")
    for row in (["Title"], [], ["ID", "Mass [g]"], ["010", "0,75 g"], ["011", 1.125]):
        sheet.append(row)
    book.save(path)
    assert read(path) == RIGHT
    assert [row.row_number for row in read_table(path, ["id"])] == [4, 5]
    book.copy_worksheet(sheet)
    book.save(path)
    with pytest.raises(BadInput, match="each hold such a table"):
        read(path)


def test_headings_that_differ_in_a_sign_or_in_case_are_different_columns(saved):
    text = "id,scr CS+,scr CS−,T,t,Go-Trial,Left - Hand\n1,2,3,4,5,6,7\n"
    (row,) = read_table(saved(text), ["id", "scr_cs-"])
    names = ("SCR_CS+", "scr_cs-", "T", "t", "go_trial", "left_hand")
    assert [row.number(name) for name in names] == [2, 3, 4, 5, 6, 7]
    assert row["scr_cs"] == ""


@pytest.mark.parametrize(
    ("headings", "message"), [("RT,Rt", "fits 'RT' and 'Rt'"), ("rt,rt", "two columns called rt")]
)
def test_a_name_that_fits_two_columns_is_refused(saved, headings, message):
    (row,) = read_table(saved(f"id,{headings}\n1,2,3\n"), ["id"])
    with pytest.raises(BadInput, match=message):
        row["rt"]


def test_only_na_with_its_slash_is_missing(saved):
    rows = read_table(saved("id,us\n1,none\n2,NA\n3,-\n4,null\n5,n/a\n6,\n"), ["id"])
    assert [row.is_missing("us") for row in rows] == [False] * 4 + [True] * 2
    assert all(row.is_placeholder("us") for row in rows)


def with_formula(path, stored, *, scripted):
    """A workbook whose cell B3 is a formula, stored as that XML. No other formula is read."""
    book, made = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "shock"], ["a", 1, None, "=1+1"], ["b", "=B2-1"]):
        book.active.append(row)
    book.create_sheet("Notes").append(["=1+1"])
    book.calculation.fullCalcOnLoad = scripted
    book.save(made)
    with zipfile.ZipFile(made) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if stored and name.endswith("sheet1.xml"):
                start = content.index(b'<c r="B3"')
                content = content[:start] + stored + content[content.index(b"</c>", start) :]
            new.writestr(name, content)
    return path


@pytest.mark.parametrize(
    ("stored", "scripted"),
    [
        (None, True),  # as openpyxl saves it
        (b'<c r="B3"><f>B2-1</f>', False),
        (b'<c r="B3"><f>B2-1</f><v>0</v>', True),  # as XlsxWriter saves any formula
    ],
)
def test_a_formula_without_its_result_is_refused(tmp_path, stored, scripted):
    path = with_formula(tmp_path / "list.xlsx", stored, scripted=scripted)
    for reader, argument in ((read_table, ["id"]), (read_any_table, path.read_bytes())):
        with pytest.raises(BadInput, match=r"row 3, column shock: its formula .* write values"):
            reader(path, argument)


@pytest.mark.parametrize(
    ("stored", "scripted", "text"),
    [
        (b'<c r="B3"><f>B2-1</f><v>0</v>', False, "0"),
        (b'<c r="B3"><f>B2</f><v>1</v>', True, "1"),
        (b'<c r="B3" t="str"><f>IF(B2,"",1)</f><v></v>', False, ""),
    ],
)
def test_a_formula_gives_its_stored_result(tmp_path, stored, scripted, text):
    path = with_formula(tmp_path / "list.xlsx", stored, scripted=scripted)
    assert [row["shock"] for row in read_table(path, ["id"])] == ["1", text]

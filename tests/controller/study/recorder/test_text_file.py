import numpy as np
import pytest

from controller.study.recorder.text_file import read_delimited
from labfiles.errors import BadInput

ROWS = "0,1.5,0\n0.001,n/a,7\n0.002,-2.25,0\n0.003,4,0\n"
PLAIN = "time,eda,marker\n" + ROWS
TABS = ROWS.replace(",", "\t").replace("\n", "\t\n")
FORMS = {
    "plain": PLAIN,
    "german": PLAIN.replace(",", ";").replace(".", ","),
    "spaces": PLAIN.replace(",", "   "),
    "title and units": "Visit 3,,\n\ntime,eda,marker\ns,uS,code\n" + ROWS + ",,\nEnd\n",
    "no units": PLAIN.replace("marker\n", "marker\n-,-,-\n"),
    "counts": "a.acq\n1 msec/sample\n2 channels\nsec\teda\tmarker\t\n\t4\t4\t\n" + TABS,
    "clock and comments": "at,eda,marker,note\n"
    + "".join(f"12:00:0{row},\n" for row in ROWS.split()[:-1])
    + "12:00:00.003,4,0,moved\n",
}


def read(tmp_path, text, column="marker", encoding="utf-8"):
    (tmp_path / "lab.txt").write_text(text, encoding)
    return read_delimited(tmp_path / "lab.txt", 1000, [column])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_channels(tmp_path, form, encoding):
    eda, marker = read(tmp_path, FORMS[form], encoding=encoding).tracks
    assert (eda.name, marker.name, list(marker.values)) == ("eda", "marker", [0, 7, 0, 0])
    assert np.array_equal(eda.values, [1.5, np.nan, -2.25, 4], equal_nan=True)


def test_without_headings_a_column_goes_by_its_number(tmp_path):
    [marker] = read(tmp_path, ROWS, "3").sync
    assert (marker.name, list(marker.values)) == ("column_3", [0, 7, 0, 0])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no columns of numbers"),
        (PLAIN.replace("marker", "code"), "no column 'marker'.*3 'code'"),
        (PLAIN + "0.004,high,0\n", "'eda', sample 5: 'high'"),
        (PLAIN.replace("1.5", "low"), "'eda', sample 1: 'low'"),
        (PLAIN + "0.004,1,5,0\n", "more numbers"),
        (PLAIN.replace("time,", ""), "more numbers"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, text, words):
    with pytest.raises(BadInput, match=words):
        read(tmp_path, text)

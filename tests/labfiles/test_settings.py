import pytest
from pydantic import Field

from labfiles.errors import BadInput, need_extra
from labfiles.saving import save
from labfiles.settings import Settings, check_format, parse_assignments, read_toml, validate

CLEAN = 'name = "Müller"\n\n[dose]\nvolume_ml = 0.75\n'


class Dose(Settings):
    volume_ml: float = Field(1, gt=0)


class Example(Settings):
    name: str = ""
    dose: Dose = Dose()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("0.75", "0,75").encode(),
        CLEAN.replace("volume_ml", "Volume_ML").replace("[dose]", "[DOSE]").encode(),
        CLEAN.replace(" = ", "\xa0=\xa0").encode(),
    ],
)
def test_toml_as_labs_save_it_reads_like_the_clean_file(tmp_path, saved):
    (tmp_path / "a.toml").write_bytes(saved)
    assert read_toml(tmp_path / "a.toml") == {"name": "Müller", "dose": {"volume_ml": 0.75}}


@pytest.mark.parametrize(
    ("saved", "advice"),
    [
        (b"\r\n", "is empty"),
        (b"x = 1,500", "1.500 or 1500"),
        ("x = “a”".encode(), "straight quotes"),
        (b'x = "C:\\Users\\lab"', "single quotes"),
        ('x = "a „b" c"'.encode(), "quote inside a text"),
        (b'x = "a\nb"', "same line"),
        (b"x = 1\nx = 2", "only once"),
        (b"x = 1\nX = 2", "given twice"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not a text file"),
        (b"#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_the_file_and_the_remedy(tmp_path, saved, advice):
    (tmp_path / "a.toml").write_bytes(saved)
    with pytest.raises(BadInput, match=advice) as error:
        read_toml(tmp_path / "a.toml")
    assert "a.toml" in str(error.value)


@pytest.mark.parametrize(
    ("dose", "message"),
    [
        ({"volum_ml": 1}, "unknown key 'dose.volum_ml'. Did you mean 'volume_ml'"),
        ({"volume_ml": 0}, "dose.volume_ml = 0 is not allowed: it should be greater than 0"),
        ({"volume_ml": float("nan")}, "finite"),
        ({"volume_ml": True}, "true and false"),
    ],
)
def test_a_wrong_setting_is_named(dose, message):
    with pytest.raises(BadInput, match=message):
        validate(Example, {"dose": dose}, "a.toml")


def test_assignments_are_typed_and_nested():
    typed = ["a.b=1", "a.C = 0,5", "name=apple juice", "on=false", 'two=["x", "y"]']
    assert parse_assignments(typed) == {
        "a": {"b": 1, "c": 0.5}, "name": "apple juice", "on": False, "two": ["x", "y"],
    }  # fmt: skip


@pytest.mark.parametrize("typed", ["runs", "=2", "runs=", "volume_ml=1,500"])
def test_a_malformed_assignment_is_refused(typed):
    with pytest.raises(BadInput, match="--set"):
        parse_assignments([typed])


def test_a_newer_format_asks_for_an_upgrade():
    with pytest.raises(BadInput, match="Upgrade pavctl"):
        check_format(2, 1, "a.toml")


def test_a_missing_extra_gives_the_command_that_installs_it():
    with pytest.raises(BadInput, match=r'pip install "\.\[display\]"'):
        need_extra("no_such_module", "display")


def test_a_failed_save_names_the_file_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(OSError, match="taken"):
        save(tmp_path / "taken", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]

import pytest

from labfiles.errors import BadInput, need_extra

NO_FILE = "cannot open shared object file: No such file or directory"


@pytest.mark.parametrize(
    ("failure", "cause", "remedy"),
    [
        (f"ImportError('libjack.so.0: {NO_FILE}')", "load (libjack.so.0", "--force-reinstall"),
        (f"OSError('libusb-1.0.so.0: {NO_FILE}')", "load (libusb-1.0.so.0", "--force-reinstall"),
        ("ModuleNotFoundError('No module named x')", "'display' extra", 'install ".[display]"'),
    ],
)
def test_a_failed_import_names_what_is_missing(tmp_path, monkeypatch, failure, cause, remedy):
    (tmp_path / "fails_to_load.py").write_text(f"raise {failure}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BadInput) as problem:
        need_extra("fails_to_load", "display")
    assert cause in problem.value.cause
    assert remedy in problem.value.remedy

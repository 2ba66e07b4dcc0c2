import pytest

from labfiles.errors import BadInput, need_extra

NO_FILE = "cannot open shared object file: No such file or directory"


@pytest.mark.parametrize(
    ("failure", "cause", "remedy"),
    [
        (f"ImportError('libjack.so.0: {NO_FILE}')", "libjack is", "apt install libjack-jackd2-0"),
        (f"OSError('libusb-1.0.so.0: {NO_FILE}')", "libusb-1.0 is", "apt install libusb-1.0-0"),
        ("""ImportError('Library "GLU" not found.')""", "libGLU is", "apt install libglu1-mesa"),
        (f"ImportError('libodd.so.3: {NO_FILE}')", "libodd is", "apt-file find libodd.so"),
        ("ImportError('undefined symbol: x')", "is installed, but", "--force-reinstall"),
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

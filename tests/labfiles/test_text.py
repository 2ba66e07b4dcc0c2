import pytest

from labfiles.errors import BadInput
from labfiles.text import encoding_of, read_text

TEXTS = {
    "sentence": "Bitte schlucken: „süß“ – 500 µl für 5 €.\n",
    "numbers": "time_s\n" + "".join(f"{2 * n}.000\n" for n in range(3000)) + "# Größe\n",
    "symbols": "# Doses of the juice line\n" + "|---|---|\n| 1 × 2 | ±0,5 °C |\n" * 400,
}


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
)
def test_each_promised_encoding_gives_the_same_text(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize(
    "text",
    [
        'cue = "轰谤撂紧轰谤撂紧轰谤撂紧"\n' + 'a = "Weiter mit Taste 3."\n' * 30,
        "t = '→ ← ★'\n",
        "0.5\n" * 100_000 + "# 5 µl\n",
        "",
    ],
    ids=["rare letters", "arrows", "late letter", "empty"],
)
def test_sound_utf_8_is_never_taken_for_another_encoding(tmp_path, text):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "a.txt") == text


@pytest.mark.parametrize("data", ["time\n1\n".encode("utf-16")[:-1], b"\xef\xbb\xbfa\xfc\x81b"])
def test_bytes_that_fit_no_encoding_are_refused(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(BadInput, match="UTF-8"):
        read_text(tmp_path / "a.txt")


def test_ascii_is_not_taken_for_a_code_page_that_would_limit_added_letters():
    assert encoding_of(b"participant_id\tage\nsub-01\t30\n") == "ascii"

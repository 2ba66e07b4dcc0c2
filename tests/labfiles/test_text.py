import pytest

from labfiles.text import read_text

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


def test_utf_8_with_a_few_rare_letters_is_not_taken_for_a_code_page(tmp_path):
    text = 'cue = "轰谤撂紧轰谤撂紧轰谤撂紧"\n' + 'a = "Weiter mit Taste 3."\n' * 30
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "a.txt") == text

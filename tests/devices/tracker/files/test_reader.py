import gzip
import json
from pathlib import Path

import numpy as np
import pytest

from devices.tracker.files.reader import read_tracker_file
from labfiles.errors import BadInput

BOTH_EYES = """\
** DATE: Mon Jan  6 10:00:00 2025
MSG\t900 Größe
>>>>>>> CALIBRATION (HV5,P-CR) FOR LEFT: <<<<<<<<<
\t  -70    30   -80     9
   1200  85.4 -8.1  0.10 -0.08  3  4
START\t1000 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
PUPIL\tAREA
SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2
MSG\t1000 3 PAVCTL PABC2345.EDF
1000\t  10.5\t  -20.0\t  300.0\t  11.5\t  21.0\t  310.0\t.....
SBLINK L 1002
1002\t   .\t   .\t    0.0\t  12.5\t  22.0\t  311.0\t.C...
EBLINK L 1002\t1002\t2
END\t1003 \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00
   1300  85.4 -8.1  0.10 -0.08  3  4
START\t5001 \tLEFT\tRIGHT\tSAMPLES\tEVENTS
SAMPLES\tGAZE\tLEFT\tRIGHT\tRATE\t 500.00\tTRACKING\tCR\tFILTER\t2
SBLINK R 5001
5001\t  13.5\t  23.0\t  302.0\t   .\t   .\t    0.0\t...C.
END\t5002 \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00
"""
SAVED_AS = {
    "plain": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "spaces and blank lines": lambda text: text.replace("\t", " ").replace("\n", "\n\n").encode(),
    "decimal commas": lambda text: text.replace(".0", ",0").replace(".5", ",5").encode(),
    "lower case": lambda text: text.lower().encode(),
    "gzipped": lambda text: gzip.compress(text.encode()),
    "gzipped utf-16": lambda text: gzip.compress(text.encode("utf-16")),
    "no last newline": lambda text: text.rstrip().encode(),
}


@pytest.fixture
def read(tmp_path):
    def from_content(content):
        path = tmp_path / "file.asc"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_tracker_file(path)

    return from_content


@pytest.mark.parametrize("form", SAVED_AS)
def test_two_eyes_in_two_blocks_however_they_are_saved(read, form):
    found = read(SAVED_AS[form](BOTH_EYES))
    assert (found.rates_hz, found.blocks, found.rows, found.blinks) == ([500], 2, 3, 2)
    assert (found.pupil, found.pavctl_name) == ("area", "PABC2345.EDF")
    assert not found.cut_short and not found.unreadable_lines
    lost = [np.nan] * 3
    left = [(1000, 10.5, -20, 300), (1002, *lost), (5001, 13.5, 23, 302)]
    right = [(1000, 11.5, 21, 310), (1002, 12.5, 22, 311), (5001, *lost)]
    np.testing.assert_array_equal(found.samples["left"].tolist(), left)
    np.testing.assert_array_equal(found.samples["right"].tolist(), right)


def test_a_file_cut_anywhere_gives_no_wrong_number(read):
    whole = read(BOTH_EYES).samples["right"].tolist()
    for end in range(BOTH_EYES.index("PUPIL"), BOTH_EYES.rindex("END")):
        found = read(BOTH_EYES[:end])
        np.testing.assert_array_equal(found.samples["right"].tolist(), whole[: found.rows])
        assert not found.unreadable_lines
    assert (found.rows, found.blinks, found.cut_short) == (3, 2, True)


@pytest.mark.parametrize("tail", ["...", "127.0\t...", "... \t 4700.0\t 2900.0\t 610.2 ......."])
def test_columns_after_the_pupil_are_not_a_second_eye(read, tail):
    found = read(f"START\t0 \tLEFT\n0\t1\t2\t3\t{tail}\n4\t5\t6\t7\t{tail}\n")
    assert found.rates_hz == [250]
    assert {eye: one.tolist() for eye, one in found.samples.items()} == {
        "left": [(0, 1, 2, 3), (4, 5, 6, 7)]
    }


@pytest.mark.parametrize("stamps", [("7", "7", "8", "8"), ("7.0", "7.5", "8.0", "8.5")])
def test_two_thousand_samples_a_second_get_half_milliseconds(read, stamps):
    found = read("START\t7 \tRIGHT\n" + "".join(f"{stamp}\t1\t2\t3\t...\n" for stamp in stamps))
    assert found.rates_hz == [2000]
    assert found.samples["right"]["tracker_ms"].tolist() == [7, 7.5, 8, 8.5]


def test_inspect_counts_and_names_a_damaged_line(pavctl, tmp_path):
    (path := tmp_path / "a.asc").write_text(BOTH_EYES.replace("10.5", "1?.5"), "utf-8")
    facts = json.loads(pavctl("eye", "inspect", path, "--json").out)
    counts = [facts[key] for key in ("rate_hz", "eyes", "samples", "blinks", "unreadable_lines")]
    assert counts == [500, ["left", "right"], 2, 2, 1]
    assert "1, from line 10" in pavctl("eye", "inspect", path).out


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no START line"),
        (bytes(range(256)), "no START line"),
        ("1000\t1\t2\t3\t...\n", "which eye"),
        ("START 1 LEFT\nSAMPLES HREF LEFT RATE 500\n", "not gaze"),
        (b"PK\x03\x04", "Unpack it"),
        (b"\x1f\x8b" + bytes(30), "damaged archive"),
        ("** SIMULATED\n", "simulated tracker"),
    ],
)
def test_other_files_are_refused(read, content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_a_missing_file_is_refused(pavctl, tmp_path):
    result = pavctl("eye", "inspect", tmp_path / "none.edf")
    assert result.code == 2 and "does not exist" in result.err


def test_an_edf_keeps_the_gap_between_its_blocks(capfd):
    eyelinkio = pytest.importorskip("eyelinkio")
    path = Path(eyelinkio.__file__).parent / "tests/data/test_raw.edf"
    found = read_tracker_file(path)
    assert capfd.readouterr().out == ""
    theirs, ours = eyelinkio.read_edf(path), found.samples["left"]
    assert (found.rates_hz, found.blinks) == ([1000], len(theirs["discrete"]["blinks"]))
    np.testing.assert_array_equal(np.nan_to_num(ours["pupil"]), theirs["samples"][2])
    assert np.count_nonzero(np.diff(ours["tracker_ms"]) > 1000) == found.blocks - 1 == 1


def test_a_damaged_edf_is_refused(read):
    pytest.importorskip("eyelinkio")
    with pytest.raises(BadInput, match="damaged"):
        read(b"SR_RESEARCH_1000FILE\n" + bytes(range(256)))


def test_an_archive_that_is_cut_short_gives_what_it_has(read):
    rows = "".join(f"{2 * n}\t{n % 97}\t{n % 89}\t3\t...\n" for n in range(20_000))
    packed = gzip.compress(f"START\t0\tLEFT\n{rows}END\n".encode())
    found = read(packed[: len(packed) // 2])
    assert found.cut_short and 8000 < found.rows < 12_000

"""What an EyeLink reports of a calibration, a validation and a drift check."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from devices.tracker.settings import Side

Verdict = Literal["good", "fair", "poor", "failed", "unfinished", "unknown"]
_GRADES: dict[bytes, Verdict] = {
    b"GOOD": "good", b"FAIR": "fair", b"POOR": "poor", b"FAILED": "failed",
}  # fmt: skip
_CODES: dict[str, Verdict] = {
    "calibration_result: 0": "good", "calibration_result: 1": "poor",
    "calibration_result: -1": "failed", "calibration_result: 27": "unfinished", "": "unfinished",
}  # fmt: skip
# An EDF holds its messages as plain text, such as
# !CAL VALIDATION HV5 R RIGHT GOOD ERROR 0.22 avg. 0.39 max  OFFSET 0.12 deg. 6.6,-1.2 pix.
_GRADED = re.compile(
    rb"!CAL (?:CALIBRATION|VALIDATION) +\w+ +(?P<tracked>LR|L|R) +(?P<eye>LEFT|RIGHT)"
    rb" +(?P<grade>[A-Z]+)(?: +ERROR +(?P<mean>\d+\.\d+) avg\. +(?P<worst>\d+\.\d+) max)?"
)
_DRIFT = re.compile(r"drift_correction:((?: -?\d+(?:\.\d+)?)+)")


@dataclass(frozen=True)
class Calibration:
    """The last result of one set-up. The errors are None if it was not validated."""

    verdict: Verdict
    message: str  # the tracker's own
    eye: Side | None = None
    error_deg: float | None = None
    max_error_deg: float | None = None


def read_calibration(edf: bytes, message: str, preferred: Side) -> Calibration:
    """The last grade in the EDF that was open during set-up, or else what `message` tells.

    Of two eyes that were tracked together, the `preferred` one counts. The message alone does not
    grade a validation.
    """
    found = Calibration(_CODES.get(message, "unknown"), message)
    for line in _GRADED.finditer(edf):
        eye: Side = "left" if line["eye"] == b"LEFT" else "right"
        if line["grade"] in _GRADES and (line["tracked"] != b"LR" or eye == preferred):
            found = Calibration(_GRADES[line["grade"]], " ".join(line[0].decode().split()), eye)
            if line["mean"]:
                mean, worst = float(line["mean"]), float(line["worst"])
                found = replace(found, error_deg=mean, max_error_deg=worst)
    return found


def read_drift_deg(message: str) -> float | None:
    """The offset in a drift check's message: degrees, then x and y in pixels, for each eye."""
    found = _DRIFT.match(message)
    return max(map(float, found[1].split()[::3])) if found else None

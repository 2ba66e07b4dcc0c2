"""The file of samples that came over the tracker's link, checked against the journal."""

import zlib
from pathlib import Path

import numpy as np

from controller.journal.attempt import Attempt
from devices.sample_file import SYNC_S
from devices.tracker.samples import read_samples
from labfiles.errors import BadInput

_UNSYNCED_S = 5 * SYNC_S  # what a power cut may take from the file's end, even on a busy disk


def accepted_name(path: Path) -> Path:
    """The name that the lab gives a damaged file, to have what is left of it exported."""
    return path.with_suffix(".damaged.samples")


def samples_due(attempt: Attempt) -> int:
    """How many samples the journal knows to have reached the disk."""
    if attempt.recording_end:
        return attempt.recording_end.samples
    synced = (one for one in attempt.syncs if one.t < attempt.syncs[-1].t - _UNSYNCED_S)
    return max((one.samples for one in synced), default=0)


def link_damage(path: Path, attempt: Attempt) -> str | None:
    """What is wrong with the attempt's file, as the end of a sentence. None if nothing is."""
    try:
        samples = read_samples(path)
    except OSError as error:
        return f"it cannot be read ({error.strerror})"
    except BadInput:
        return "it does not begin as an eye file does"
    # A power cut can leave zeros in place of what was written.
    if (found := np.count_nonzero(samples["tracker_ms"])) < (due := samples_due(attempt)):
        return f"it holds {found} of its {due} samples"
    checksum = attempt.recording_end.crc32 if attempt.recording_end else None
    if checksum is not None and checksum != zlib.crc32(samples[:due].data):
        return "its samples do not fit their checksum"
    return None

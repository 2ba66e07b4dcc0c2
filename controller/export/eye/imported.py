"""What `eye import` keeps in sourcedata: the tracker's file, and its samples in our own format.

Export reads only the samples, so it needs neither the time to parse nor SR Research's library.
"""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from devices.sample_file import Samples
from devices.tracker.files.recording import EyeEvent, Recording
from devices.tracker.samples import SIGNATURE, read_samples
from labfiles.errors import BadInput
from labfiles.saving import save
from labfiles.settings import check_format

FORMAT = 1
_INDEX = "import.json"


class Index(msgspec.Struct):
    format: int
    file: str
    pupil: str
    eyes: list[str]
    events: list[EyeEvent]


@dataclass(frozen=True)
class Imported:
    index: Index
    samples: dict[str, Samples]


def _folders(folder: Path, edf: str) -> list[Path]:
    """The index is written last, so an import that was cut short is not among them."""
    return sorted(index.parent for index in folder.glob(f"imported/{Path(edf).stem}-*/{_INDEX}"))


def read_imports(folder: Path, edf: str) -> list[Imported]:
    found = []
    for place in _folders(folder, edf):
        try:
            text = (place / _INDEX).read_bytes()
            check_format(msgspec.json.decode(text, type=dict).get("format"), FORMAT, place / _INDEX)
            index = msgspec.json.decode(text, type=Index)
            samples = {eye: read_samples(place / f"{eye}.samples") for eye in index.eyes}
        except (msgspec.DecodeError, OSError) as error:
            raise BadInput(
                f"{place} is damaged ({error}). Move it away, and import its file again."
            ) from None
        found.append(Imported(index, samples))
    return found


def keep_import(folder: Path, edf: str, path: Path, recording: Recording) -> None:
    """Importing the same file again changes nothing."""
    original, earlier = path.read_bytes(), _folders(folder, edf)
    if any(kept.read_bytes() == original for place in earlier for kept in place.glob("original*")):
        return
    number = 1 + max((int(place.name.rpartition("-")[2]) for place in earlier), default=0)
    place = folder / "imported" / f"{Path(edf).stem}-{number:02d}"
    save(place / f"original{path.suffix.lower()}", original, durable=True)
    for eye, samples in recording.samples.items():
        save(place / f"{eye}.samples", SIGNATURE + samples.tobytes(), durable=True)
    index = Index(FORMAT, path.name, recording.pupil, list(recording.samples), recording.events)
    save(place / _INDEX, msgspec.json.encode(index), durable=True)

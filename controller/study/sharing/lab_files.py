"""The files that others put in a dataset and a shared copy takes: MR images and recordings."""

import gzip
import re
import shutil
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, cast

from controller.export.tsv import to_json
from controller.study.sharing import fields
from controller.study.sharing.draft import Draft
from controller.study.sharing.nifti import blank_header
from labfiles import bids
from labfiles.errors import BadInput
from labfiles.layout import DERIVATIVES
from labfiles.manifest import Manifest
from labfiles.privacy import holds_path

_FOLDER = r"sub-[A-Za-z0-9]+/(?:ses-[A-Za-z0-9]+/)?"
_ENTITIES = r"(?:[a-z]+-[A-Za-z0-9+]+_)*"
_MR = (
    "T1w|T2w|PDw|T2starw|FLAIR|inplaneT1|inplaneT2|UNIT1|MP2RAGE|bold|sbref|dwi|epi|phasediff"
    "|phase[12]|magnitude[12]?|fieldmap"
)
_IMAGE = re.compile(rf"{_FOLDER}(?:anat|func|fmap|dwi)/{_ENTITIES}(?:{_MR})\.nii(?:\.gz)?")
_GRADIENTS = re.compile(rf"{_FOLDER}(?:dwi|fmap)/{_ENTITIES}(?:dwi|epi)\.bv(?:al|ec)")
_RECORDING = re.compile(
    rf"(?:{DERIVATIVES}/)?{_FOLDER}(?:func|beh)/{_ENTITIES}physio(?:events)?\.tsv\.gz"
)
_NUMBERS = re.compile(rb"(?:[-+.\deE\s]|n/a|nan)*+")
_CHUNK_BYTES = 2**20


def copy_lab_files(root: Path, people: Collection[str], draft: Draft) -> None:
    """Copy the lab's own files of these people.

    Their visits come first, since a recording follows its run.
    """
    exported = {name for manifest in Manifest.all_in(root) for name in manifest.files}
    names = [name for name in _files_of(root, people) if name not in {*exported, *draft.names}]
    for name in filter(_IMAGE.fullmatch, names):
        _copy_data(root / name, draft.new_file(name), is_image=True)
        _copy_sidecar(root, name, fields.IMAGE, draft)
    runs = [Path(name) for name in draft.names if bids.suffix(Path(name)) != "summary"]
    for name in filter(_RECORDING.fullmatch, names):
        if any(_is_recorded_in(Path(name), run) for run in runs):
            _copy_data(root / name, draft.new_file(name), is_image=False)
            _copy_sidecar(root, name, fields.RECORDING, draft)
            _list_words(root / name, draft)
    for name in filter(_GRADIENTS.fullmatch, names):
        if _NUMBERS.fullmatch(content := (root / name).read_bytes()):
            draft.write(name, content)
    for path in map(Path, draft.names):
        labels = bids.entities(path) if path.name.startswith("sub-") else {}
        draft.free_text.add("labels in file names", [labels[key] for key in labels if key != "sub"])
    raw = (name for name in names if not name.startswith(DERIVATIVES))
    draft.left_out.update(name for name in raw if name not in draft.names)


def _files_of(root: Path, people: Collection[str]) -> Iterator[str]:
    for top in (root, root / DERIVATIVES):
        for path in (path for one in sorted(people) for path in (top / f"sub-{one}").rglob("*")):
            if not path.is_dir():
                yield path.relative_to(root).as_posix()


def _is_recorded_in(recording: Path, run: Path) -> bool:
    """An unfinished attempt's recordings may lie in the derivatives, so only the names count."""
    named = bids.entities(recording)
    named.pop("recording", None)
    return bool(named) and named.items() <= bids.entities(run).items()


def _copy_data(path: Path, copy: Path, *, is_image: bool) -> None:
    """Copy a file, packed anew, since gzip's header may hold a date and the original name."""
    with ExitStack() as files:
        reader: IO[bytes] = files.enter_context(_open(path))
        writer: IO[bytes] = files.enter_context(copy.open("wb"))
        if path.suffix == ".gz":
            reader = cast(IO[bytes], files.enter_context(gzip.GzipFile(fileobj=reader)))
            packer = gzip.GzipFile("", "wb", 1 if is_image else 6, writer, mtime=0)
            writer = cast(IO[bytes], files.enter_context(packer))
        try:
            writer.write(blank_header(reader) if is_image else b"")
            shutil.copyfileobj(reader, writer, _CHUNK_BYTES)
        except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise BadInput(
                f"{path} is damaged ({error}).", "Restore it, or move it out of the dataset."
            ) from None


def _open(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise BadInput(
            f"{path} cannot be read ({error.strerror}).",
            "If it is a link, fetch its content (git annex get). Or move it out of the dataset.",
        ) from None


def _list_words(recording: Path, draft: Draft) -> None:
    with gzip.open(recording) as file:
        while lines := file.readlines(_CHUNK_BYTES):
            if not _NUMBERS.fullmatch(chunk := b"".join(lines)):
                cells = re.split(r"[\t\r\n]", chunk.decode(errors="replace"))
                draft.free_text.add("text in recordings", list(set(cells)))


def _copy_sidecar(root: Path, name: str, allowed: Collection[str], draft: Draft) -> None:
    """Copy a sidecar with what it inherits, so that it needs none from a higher folder."""
    sidecar = bids.sidecar(root / name, root)
    kept = public_fields(sidecar, allowed, "sidecar", draft, sidecar.get("Columns") or ())
    draft.write(f"{name.partition('.')[0]}.json", to_json(kept))


def public_fields(
    content: dict[str, Any],
    allowed: Collection[str],
    of: str,
    draft: Draft,
    columns: Collection[str] = (),
) -> dict[str, Any]:
    """The `allowed` fields, and the entries that describe `columns`. Their text is listed."""
    kept = {key: value for key, value in content.items() if key in allowed}
    for name in columns:
        if isinstance(name, str) and isinstance(entry := content.get(name), dict):
            kept[name] = {key: value for key, value in entry.items() if key in fields.COLUMN}
    kept = {key: value for key, value in kept.items() if not holds_path(value)}
    draft.free_text.add_fields(of, kept)
    draft.left_out.update(f"{of} {key}" for key in content.keys() - kept.keys())
    return kept

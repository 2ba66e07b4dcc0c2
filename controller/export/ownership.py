"""Writing into a dataset that others write in too: only what export wrote is ever replaced."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from labfiles.layout import MEDIA
from labfiles.manifest import Manifest, digest
from labfiles.saving import save, write_remedy


def is_placeholder(path: Path) -> bool:
    """Whether it is an events table without rows, as converters leave beside an image."""
    if not path.name.endswith("_events.tsv") or path.is_symlink():
        return False
    heading, *rows = path.read_bytes().strip().splitlines() or [b"onset"]
    return b"onset" in heading and not rows


def explain(path: Path, error: OSError) -> str:
    return (
        f"{path} could not be written ({error.strerror or error}). "
        f"{write_remedy(error)} Then run `pavctl export` again."
    )


class Owner:
    """The files of one participant, or those that all share. Hold the dataset's lock.

    With `keeps_links`, a file of ours that the lab has turned into a link counts as theirs.
    """

    def __init__(
        self, out: Path, name: str, *, keeps_links: bool = False, durable: bool = True
    ) -> None:
        """A `durable` file is on the disk before it takes its name, to outlast a crash."""
        self._out, self._name, self._stored = out, name, Manifest.read(out, name)
        self._keeps_links, self._durable = keeps_links, durable
        self.mended: list[Path] = []  # found cut short, and written again
        self.written: list[Path] = []  # or found up to date
        self.foreign: list[Path] = []  # in the way, and left alone
        self.problems: list[str] = []

    def stale(self, files: Mapping[str, bytes]) -> list[str]:
        """The files of an earlier export that are still there, and are not among these."""
        return sorted(n for n in self._stored.files.keys() - files if (self._out / n).exists())

    def is_foreign(self, name: str, content: bytes) -> bool:
        """Whether `write` would find another's file in the way of this one."""
        try:
            found = self._found(self._out / name)
            ours = (None, digest(content), *self._stored.files.get(name, ()))
            return found not in ours and not self._is_cut(name, content)
        except OSError:
            return False  # `write` names it

    def write(
        self, files: Mapping[str, bytes], *, prune: bool, retired: Mapping[str, str] = {}
    ) -> None:
        """Write the files. With `prune`, those of an earlier export that are not among them go.

        A picture stays, since another visit's tables may name it, unless it is `retired`. That
        has a further digest by which each is known as ours.
        """
        before, lines = self._stored.files, dict(self._stored.lines)
        digests = {name: digest(content) for name, content in files.items()}
        # Announced first, so that a crash cannot leave a file of ours that we do not know.
        known = before | {n: sorted({*before.get(n, ()), digests[n]}) for n in files}
        self._store(known, lines)
        for name, content in files.items():
            path = self._out / name
            try:
                found = self._found(path)
                if found is None and self._describes_foreign(path):
                    continue
                if found is not None and found not in known[name] and not is_placeholder(path):
                    if not self._is_cut(name, content):
                        self.foreign.append(path)
                        known[name] = before.get(name, known[name])
                        continue
                    self.mended.append(path)
                if found != digests[name]:
                    save(path, content, durable=self._durable)
                known[name] = [digests[name]]
                if name.endswith(".tsv"):
                    lines[name] = content.count(b"\n")
                self.written.append(path)
            except OSError as error:
                self.problems.append(explain(path, error))
        manifests = Manifest.all_in(self._out) if retired else []
        listed = Counter(name for one in manifests for name in one.files)
        for name in sorted(known.keys() - files.keys()) if prune and not self.problems else ():
            shared = name.startswith(f"{MEDIA}/") and name.count("/") == 1
            if shared and name not in retired:
                continue
            ours = [*known[name], retired[name]] if name in retired else known[name]
            if listed[name] > 1 or self._remove(name, ours):  # the last to list it removes it
                del known[name]
        self._store(known, lines)

    def _found(self, path: Path) -> str | None:
        return "a link" if self._keeps_links and path.is_symlink() else _present(path)

    def _is_cut(self, name: str, content: bytes) -> bool:
        """Whether a file of ours holds only the start of its content, so nothing in it is lost."""
        path = self._out / name
        ours = name in self._stored.files and not path.is_symlink()
        return ours and content.startswith(path.read_bytes().rstrip(b"\0"))

    def _describes_foreign(self, sidecar: Path) -> bool:
        tables = (sidecar.with_suffix(".tsv"), sidecar.with_suffix(".tsv.gz"))
        in_func = sidecar.suffix == ".json" and sidecar.parent.name == "func"
        return in_func and any(table in self.foreign for table in tables)

    def _remove(self, name: str, ours: list[str]) -> bool:
        path = self._out / name
        try:
            if path.resolve().is_relative_to(self._out.resolve()) and self._found(path) in ours:
                path.unlink()
                with suppress(OSError):
                    path.parent.rmdir()
        except OSError as error:
            self.problems.append(
                f"{path} is out of date, and could not be removed ({error.strerror}). "
                "Close any program that has it open, and run `pavctl export` again."
            )
            return False
        return True

    def _store(self, files: dict[str, list[str]], lines: dict[str, int]) -> None:
        lines = {name: count for name, count in sorted(lines.items()) if name in files}
        manifest = Manifest(files=dict(sorted(files.items())), lines=lines)
        if manifest != self._stored:
            manifest.save(self._out, self._name)
            self._stored = manifest


def _present(path: Path) -> str | None:
    """A file's digest. None if it is absent or empty, as a power cut can leave a new one."""
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        return "a link to a file that is elsewhere" if path.is_symlink() else None
    return digest(content) if content else None

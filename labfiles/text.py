"""Text files, in whichever encoding an editor or spreadsheet chose."""

from contextlib import suppress
from pathlib import Path

from labfiles.errors import BadInput

MEGABYTE = 1_000_000
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def squeezed(name: str) -> str:
    """The name's letters and digits in one case, to match it however it was typed."""
    return "".join(filter(str.isalnum, name.casefold()))


def read_bytes(path: Path, limit_mb: float = 20) -> bytes:
    """The file's content, with every failure turned into advice."""
    if path.is_dir():
        raise BadInput(f"{path} is a folder. Give the name of a file.")
    try:
        with path.open("rb") as file:
            data = file.read(int(limit_mb * MEGABYTE) + 1)
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist. Check the name and the folder.") from None
    except OSError as error:
        raise BadInput(
            f"{path} cannot be read ({error.strerror}). "
            "Close any program that has it open, and check its permissions."
        ) from None
    if len(data) > limit_mb * MEGABYTE:
        raise BadInput(f"{path} is over the limit of {limit_mb:g} MB. Is it the right file?")
    return data


def read_text(path: Path, limit_mb: float = 20) -> str:
    """A lab's file as text with plain newlines, from UTF-8, UTF-16 or Windows-1252."""
    return decoded(read_bytes(path, limit_mb), path)


def decoded(data: bytes, path: Path) -> str:
    """The text of a file that has been read already."""
    text = None
    if encoding := encoding_of(data.removesuffix(b"\x1a")):  # old programs end a file with it
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding)
    if text is None or "\0" in text:
        raise BadInput(f"{path} is not a text file.", "Save it as plain text (UTF-8).")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str | None:
    """Which of the encodings that we promise these bytes are in, if any."""
    from chardet import detect

    return detect(
        data,
        include_encodings=_ENCODINGS,
        max_bytes=len(data) + 1,
        compat_names=False,
    )["encoding"]

"""Text files, in whichever encoding an editor or spreadsheet chose."""

import codecs
from pathlib import Path

from labfiles.errors import BadInput

MEGABYTE = 1_000_000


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
    """The file as text with plain newlines, from UTF-8, UTF-16 or Windows-1252."""
    try:
        text = _decode(read_bytes(path, limit_mb))
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise BadInput(f"{path} is not a text file. Save it as plain text (UTF-8).")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    # Without a mark, UTF-16 shows as a zero in every other byte.
    for encoding, high_bytes in (("utf-16-le", data[1:200:2]), ("utf-16-be", data[0:200:2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return data.decode(encoding)
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")

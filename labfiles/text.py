"""Text files, in whichever encoding an editor or spreadsheet chose."""

from pathlib import Path

from labfiles.errors import BadInput

MEGABYTE = 1_000_000
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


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
    data = read_bytes(path, limit_mb)
    if not (encoding := encoding_of(data)) or "\0" in (text := data.decode(encoding)):
        raise BadInput(f"{path} is not a text file.", "Save it as plain text (UTF-8).")
    return text.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str | None:
    """Which of the encodings that we promise these bytes are in, if any."""
    from charset_normalizer import from_bytes

    # By default the library samples the whole file and expects prose. It then takes some tables
    # for noise, and some sound UTF-8 for Windows-1252.
    found = from_bytes(
        data, steps=1, threshold=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    # It still ranks Windows-1252 first for UTF-8 that has a few rare Chinese letters.
    ranked = [match.encoding for match in found]
    return next((one for one in ranked if one != "cp1252" or "utf_8" not in ranked), None)

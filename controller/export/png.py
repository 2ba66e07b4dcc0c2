"""A stored picture without its metadata."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

_PNG = b"\x89PNG\r\n\x1a\n"
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


def published(path: Path) -> bytes | None:
    """A stored picture or sound as it is exported. None for a damaged picture."""
    return pixels_alone(path.read_bytes()) if path.suffix == ".png" else path.read_bytes()


def pixels_alone(png: bytes) -> bytes | None:
    """The PNG without its metadata, which may name a file or a person. None unless it is whole."""
    chunks = list(_whole_chunks(png)) if png.startswith(_PNG) else []
    if not chunks or chunks[-1][4:8] != b"IEND":
        return None
    return _PNG + b"".join(chunk for chunk in chunks if chunk[4:8] in _PIXEL_CHUNKS)


def _whole_chunks(png: bytes) -> Iterator[bytes]:
    """Each has its length, type, data and CRC. They end before the first that is damaged."""
    start = len(_PNG)
    while start + 12 <= len(png):
        chunk = png[start : start + 12 + struct.unpack_from(">I", png, start)[0]]
        if zlib.crc32(chunk[4:-4]).to_bytes(4) != chunk[-4:]:
            return
        yield chunk
        start += len(chunk)

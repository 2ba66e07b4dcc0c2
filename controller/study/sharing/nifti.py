"""Copying a NIfTI image without the text in its header, where converters put times and comments."""

import struct
from typing import IO, NamedTuple


class _Layout(NamedTuple):
    data_offset: tuple[int, str]  # where `vox_offset` is, and its type
    texts: tuple[tuple[int, int], ...]  # each from and to


_LAYOUTS = {  # by the size with which a header begins: NIfTI-1 and NIfTI-2
    348: _Layout((108, "f"), ((4, 32), (148, 252), (328, 344))),
    540: _Layout((168, "q"), ((240, 344), (508, 524), (525, 540))),
}
_MOST_EXTENSION_BYTES = 2**26


def blank_header(image: IO[bytes]) -> bytes:
    """Read up to the voxels, and return that with every text and extension zeroed.

    Raises ValueError if it is no NIfTI image.
    """
    start = image.read(4)
    for order in "<>" if len(start) == 4 else "":
        (size,) = struct.unpack(f"{order}i", start)
        if size in _LAYOUTS and len(header := bytearray(start + image.read(size - 4))) == size:
            (at, kind), texts = _LAYOUTS[size]
            extension_bytes = struct.unpack_from(order + kind, header, at)[0] - size
            if 0 <= extension_bytes <= _MOST_EXTENSION_BYTES:
                for first, end in texts:
                    header[first:end] = bytes(end - first)
                return bytes(header) + bytes(len(image.read(int(extension_bytes))))
    raise ValueError("it has no NIfTI header")

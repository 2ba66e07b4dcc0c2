"""A line of JSON that can be verified: its last field is the CRC-32 of the bytes before it."""

from zlib import crc32

_FIELD = b',"crc":"'
_ENDING = _FIELD + b'%08x"}'
_LINE = b"%b" + _ENDING + b"\n"
_ENDING_BYTES = len(_ENDING % 0)


def checksummed(json_object: bytes) -> bytes:
    """The line that stores an encoded JSON object."""
    body = json_object[:-1]
    return _LINE % (body, crc32(body))


def verify(line: bytes) -> bool | None:
    """Whether the line fits its checksum. None if it has none."""
    line = line.rstrip()
    body, ending = line[:-_ENDING_BYTES], line[-_ENDING_BYTES:]
    return ending == _ENDING % crc32(body) if ending.startswith(_FIELD) else None

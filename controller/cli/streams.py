"""The terminal's streams, which `pump stop` prints to before the commands are loaded."""

import sys


def allow_any_character() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):  # a Windows pipe cannot encode every character
            stream.reconfigure(errors="replace")

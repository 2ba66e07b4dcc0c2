"""What the operator types, as the journal can take it."""

from labfiles.errors import Refused

LONGEST_NOTE = 2000


def typed_text(text: str, what: str, longest: int = LONGEST_NOTE) -> str:
    if not 0 < len(text.strip()) <= longest:
        raise Refused(f"A {what} has 1 to {longest} characters.")
    return text.encode(errors="replace").decode()

"""Whether the participant will be able to read a protocol's texts on a rig's screen."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from devices.display.lettering import LINE_PITCH, lines_of, missing_letters
from devices.display.painter import Painter
from devices.display.scene import Scale, Text
from devices.display.screen import Screen
from devices.errors import Problem
from labfiles.errors import BadInput
from paradigms.loading.catalogue import Protocol
from paradigms.walking.walk import Outline
from paradigms.wording.phrases import ENGLISH

_NAMED_LETTERS = 20


def text_problems(
    phases: Sequence[Outline], protocol: Protocol | None, screen: Screen
) -> Iterator[Problem]:
    """All of the wording counts, since some texts follow only rare answers."""
    screens = {items for phase in phases for items in phase.writing}
    screens.update(protocol.writing if protocol else ())
    wording = protocol.wording if protocol else ENGLISH
    texts = {words for items in screens for item in items for words in _words(item)}
    try:
        missing = missing_letters([*texts, *wording.texts.values()], screen.font)
    except BadInput as error:
        yield Problem("", error.cause, error.remedy)
        return
    if missing:
        font = f"The font {screen.font.name}" if screen.font else "The default font"
        named = " ".join(map(_named, missing[:_NAMED_LETTERS]))
        more = f" and {len(missing) - _NAMED_LETTERS} more" * (len(missing) > _NAMED_LETTERS)
        remedy = "In the rig file, set screen.font to a font that has them, or change the text."
        yield Problem("", f"{font} lacks these letters: {named}{more}.", remedy)
    if wording.texts:  # a plan's own layout is its author's choice
        crowded = {text.text for items in screens for text in _without_room(items)}
        for text in sorted(crowded):
            cause = f"The text {text[:40]!r}... has {len(lines_of(text))} lines, too many to fit."
            yield Problem("", cause, "Shorten it in the wording file.")
        for text in sorted(_too_wide({item for items in screens for item in items}, screen)):
            cause = f"The text {text[:40]!r} is too wide for the screen."
            yield Problem("", cause, "In the wording file, shorten it or break it with \\n.")


def _words(item: Text | Scale) -> tuple[str, ...]:
    return (item.text,) if isinstance(item, Text) else (*item.labels, item.low, item.high)


def _named(letter: str) -> str:
    seen_alone = unicodedata.category(letter)[0] in "LNPS"
    return letter if seen_alone else f"U+{ord(letter):04X}"


def _without_room(items: Sequence[Text | Scale]) -> Iterator[Text]:
    """Texts of several lines that leave the screen, or reach what is above or below them."""
    placed = [item for item in items if not item.degrees]
    for text in placed:
        if isinstance(text, Text) and len(lines_of(text.text)) > 1:
            others = (other for other in placed if other is not text and other.x == text.x)
            gaps = (abs(other.y - text.y) - _half_height(other) for other in others)
            if _half_height(text) > min([0.5 - abs(text.y), *gaps]):
                yield text


def _too_wide(items: Iterable[Text | Scale], screen: Screen) -> set[str]:
    """Lines are wrapped by their count of letters, and some scripts and fonts have wide ones."""
    painter, found = Painter(screen, Path()), set()
    for item in items:
        sprite = painter.sprite(item)
        if ink := sprite.getbbox():
            left_px = painter.offset_px(item)[0] - sprite.width / 2
            if max(-left_px - ink[0], left_px + ink[2]) > screen.width_px / 2:
                found.add(max(_words(item), key=len))
    return found


def _half_height(item: Text | Scale) -> float:
    if isinstance(item, Scale):
        return 0.0
    return item.size * (LINE_PITCH * (len(lines_of(item.text)) - 1) + 1) / 2

"""`pavctl plan --sheet`: a protocol's pictures and each kind of screen, in one image."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageOps

from devices.display.lettering import missing_letters
from devices.display.painter import Painter
from devices.display.scene import Scene, Text
from devices.display.screen import Screen
from labfiles.errors import BadInput
from labfiles.saving import save
from paradigms.loading.catalogue import Protocol
from paradigms.media.pictures import to_png
from paradigms.plan.paradigm import Subject
from paradigms.walking.screen_kinds import Example, screen_kinds
from paradigms.walking.shown_pictures import pictures_for
from paradigms.walking.walk import outline
from paradigms.wording import phrases

_WIDTH_PX, _GAP_PX, _CAPTION_PX = 1968, 12, 15
_PICTURES_ACROSS, _SCREENS_ACROSS = 12, 3


def check_sheet_name(path: Path) -> None:
    if path.suffix.lower() != ".png":
        raise BadInput(f"The sheet is a PNG image, and {path} is not named so.", "End it in .png.")


def write_sheet(path: Path, protocol: Protocol, subject: Subject, screen: Screen) -> None:
    missing_letters((), screen.font)  # which refuses a font that cannot be read
    examples = screen_kinds(lambda: protocol.plan(subject))
    offered = protocol.stimuli()
    wanted = pictures_for(protocol, subject, offered)
    pictures = {name: offered[name] for name in offered if str(name) in wanted}
    ground = examples[0].scene.background if examples else Scene().background
    scanned = any(phase.tr_s for phase in outline(protocol.plan(subject)))
    with protocol.wording.applied():
        for phrase in (phrases.WAIT, phrases.SCAN_STARTS) if scanned else (phrases.WAIT,):
            examples.append(Example("between phases", None, Scene((Text(str(phrase)),), ground)))
    with TemporaryDirectory() as folder:  # a painter reads them as a visit stores them
        for name, picture in pictures.items():
            save(Path(folder, f"{name}.png"), to_png(picture))
        painter, writer = Painter(screen, Path(folder)), _Writer(screen.font)
        tiles = [(str(name), _on_ground(picture, ground)) for name, picture in pictures.items()]
        rows = list(_rows("Pictures", tiles, _PICTURES_ACROSS, writer))
        tiles = [(_caption(one), _reduced(painter.paint(one.scene))) for one in examples]
        rows += _rows("Screens", tiles, _SCREENS_ACROSS, writer)
    sheet, top = Image.new("RGB", (_WIDTH_PX, sum(row.height for row in rows)), "white"), 0
    for row in rows:
        sheet.paste(row, (0, top))
        top += row.height
    sheet.save(file := io.BytesIO(), "PNG")
    save(path, file.getvalue())


class _Writer:
    """Captions, which may be in any script that the screen's font has."""

    def __init__(self, font: Path | None) -> None:
        self._screen = Screen(font=font)

    def write(self, text: str, size_px: int, width_px: int) -> Image.Image:
        item = Text(text, size_px / self._screen.height_px, "black")
        sprite = Painter(self._screen, Path()).sprite(item)
        sprite.thumbnail((width_px, sprite.height))
        return sprite


def _caption(example: Example) -> str:
    more = f", and {example.more} more with other words" if example.more else ""
    return ": ".join(filter(None, (example.phase, example.event))) + more


def _side_px(across: int) -> int:
    return (_WIDTH_PX - _GAP_PX) // across - _GAP_PX


def _on_ground(picture: Image.Image, ground: str) -> Image.Image:
    size = (_side_px(_PICTURES_ACROSS),) * 2
    small = picture.convert("RGBA")
    small.thumbnail((size[0] - _GAP_PX, size[1] - _GAP_PX))
    tile = Image.new("RGB", size, ground)
    tile.paste(small, ((size[0] - small.width) // 2, (size[1] - small.height) // 2), small)
    return tile


def _reduced(painted: Image.Image) -> Image.Image:
    return ImageOps.contain(painted, (_side_px(_SCREENS_ACROSS),) * 2, Image.Resampling.LANCZOS)


def _rows(
    heading: str, tiles: Sequence[tuple[str, Image.Image]], across: int, writer: _Writer
) -> Iterator[Image.Image]:
    if not tiles:
        return
    title, side_px = writer.write(heading, 2 * _CAPTION_PX, _WIDTH_PX), _side_px(across)
    row = Image.new("RGB", (_WIDTH_PX, title.height), "white")
    row.paste(title, (0, 0), title)
    yield row
    for first in range(0, len(tiles), across):
        own = tiles[first : first + across]
        captions = [writer.write(words, _CAPTION_PX, side_px) for words, _ in own]
        height_px = own[0][1].height + max(caption.height for caption in captions) + _GAP_PX
        row = Image.new("RGB", (_WIDTH_PX, height_px), "white")
        for column, ((_, tile), caption) in enumerate(zip(own, captions, strict=True)):
            left = _GAP_PX + column * (side_px + _GAP_PX)
            row.paste(tile, (left, 0))
            row.paste(caption, (left + (side_px - caption.width) // 2, tile.height), caption)
        yield row

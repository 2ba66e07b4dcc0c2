"""Turns scene items into pixels. Both displays use it, so they show the same picture."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace
from PIL import Image, ImageColor, ImageDraw, ImageOps

from devices.display.lettering import LINE_PITCH, Lettering, letter, lines_of
from devices.display.scene import Box, Cross, Disc, Gauge, Item, Marker, Picture, Scale, Scene, Text
from devices.display.screen import Screen

SIMULATED = Text("SIMULATED", size=0.02, colour="#d09040", y=-0.48)
_LABEL_COLUMNS = 22  # so that the words at a scale's ends stay on a 4:3 screen
_SMOOTH = 4  # shapes are drawn this much larger, then reduced


def shape_of(item: Item) -> Item:
    """The item without its place: what one sprite can stand for."""
    return replace(item, x=0.0, y=0.0)


class Painter:
    def __init__(self, screen: Screen, stimuli: Path) -> None:
        self._screen, self._stimuli = screen, stimuli
        self._sizes_px: dict[Item, tuple[int, int]] = {}

    def offset_px(self, item: Item) -> tuple[int, int]:
        """The offset from the screen's centre to the item's, with y upward."""
        scale = self._screen.pixels_per_unit(item.degrees)
        return round(item.x * scale), round(item.y * scale)

    def sprite(self, item: Item) -> Image.Image:
        """The item in RGBA, centred. Its sides are even, so that it falls on whole pixels."""
        drawn = self._draw(item, self._screen.pixels_per_unit(item.degrees))
        width, height = self._sizes_px[shape_of(item)] = drawn.size
        return drawn.crop((0, 0, width + width % 2, height + height % 2))

    def area(self, item: Item) -> Box:
        """The rectangle that the item covers, in screen heights."""
        if (shape := shape_of(item)) not in self._sizes_px:
            self.sprite(shape)
        pixels = (*self._sizes_px[shape], *self.offset_px(item))
        width, height, x, y = (length / self._screen.height_px for length in pixels)
        return Box(width, height, x=x, y=y)

    def fill_px(self, gauge: Gauge, levels: Mapping[str, float]) -> tuple[int, int, int, int]:
        """The left, bottom, width and height of a gauge's filled part, from the screen's centre."""
        scale, (x, y) = self._screen.pixels_per_unit(gauge.degrees), self.offset_px(gauge)
        width, height = round(gauge.width * scale), round(gauge.height * scale)
        top = y + (height + 1) // 2  # a sprite is padded at its right and its bottom
        return x - (width + 1) // 2, top - height, width, round(height * gauge.share(levels))

    def paint(self, scene: Scene, levels: Mapping[str, float] | None = None) -> Image.Image:
        """The whole screen, as the participant sees it."""
        width, height = self._screen.width_px, self._screen.height_px
        canvas = Image.new("RGB", (width, height), scene.background)
        for item in scene.items:
            sprite, (x, y) = self.sprite(item), self.offset_px(item)
            corner = ((width - sprite.width) // 2 + x, (height - sprite.height) // 2 - y)
            canvas.paste(sprite, corner, sprite)
            if isinstance(item, Gauge):
                left, bottom, across, up = self.fill_px(item, levels or {})
                left, bottom = width // 2 + left, height // 2 - bottom
                canvas.paste(item.colour, (left, bottom - up, left + across, bottom))
        return canvas

    def _draw(self, item: Item, scale: float) -> Image.Image:
        match item:
            case Picture():
                with Image.open(self._stimuli / f"{item.name}.png") as picture:
                    bounds = (10 * self._screen.width_px, max(round(item.height * scale), 1))
                    rgba = picture.convert("RGBA")
                return ImageOps.contain(rgba, bounds, Image.Resampling.LANCZOS)
            case Text():
                return _text(item.text, item.size * scale, item.colour, self._screen.font)
            case Scale():
                return _scale(item, scale, self._screen.font)
            case Box() | Gauge():
                image, pen = _blank(item.width * scale, item.height * scale, item.colour)
                edge = (0, 0, image.width - 1, image.height - 1)
                fill = item.colour if isinstance(item, Box) and item.filled else None
                pen.rectangle(edge, fill, item.colour, self._screen.height_px // 180)
                return image
            case Cross() | Disc() | Marker():
                return _symbol(item, max(round(item.size * scale), 2))
        raise TypeError(f"{item!r} cannot be drawn")


def _blank(width: float, height: float, colour: str) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    # Clear pixels carry the ink's colour, or its edges would blend to black.
    size = (max(round(width), 1), max(round(height), 1))
    image = Image.new("RGBA", size, (*ImageColor.getrgb(colour)[:3], 0))
    return image, ImageDraw.Draw(image)


def _write(image: Image.Image, line: Lettering, x: float, y: float, colour: str) -> None:
    corner = (round(x - line.ink.width / 2), round(y - line.middle_px))
    ImageDraw.Draw(image).bitmap(corner, line.ink, colour)


def _text(text: str, size_px: float, colour: str, font: Path | None) -> Image.Image:
    lines, pitch = [letter(line, size_px, font) for line in lines_of(text)], LINE_PITCH * size_px
    margin = size_px / 2  # for marks above and below the letters
    width = max(line.ink.width for line in lines) + 2 * margin
    image, _ = _blank(width, pitch * len(lines) + 2 * margin, colour)
    for row, line in enumerate(lines):
        _write(image, line, width / 2, margin + pitch * (row + 0.5), colour)
    return image


def _scale(bar: Scale, scale: float, font: Path | None) -> Image.Image:
    unit, half = 0.032 * scale, bar.width * scale / 2
    ticks = [(bar.tick_x(index) - bar.x) * scale for index in range(len(bar.labels))]
    written: list[tuple[float, float, Lettering]] = []
    top = 1.4 * unit
    for row in (zip(ticks, bar.labels, strict=True), ((-half, bar.low), (half, bar.high))):
        labels = _side_by_side(row, unit, font)
        for x, lines in labels:
            written += [(x, top + 1.2 * unit * n, line) for n, line in enumerate(lines)]
        if bar.labels or labels:  # a line has its words right under its ends
            top += (0.4 + 1.2 * max((len(lines) for _, lines in labels), default=1)) * unit
    reach = max([half, *(abs(x) + line.ink.width / 2 for x, _, line in written)]) + unit
    image, pen = _blank(2 * reach, 2 * top, bar.colour)
    middle, level, stroke = image.width / 2, image.height / 2, max(round(unit / 8), 1)
    pen.line((middle - half, level, middle + half, level), bar.colour, stroke)
    for x in ticks or (-half, half):
        pen.line((middle + x, level - unit / 2, middle + x, level + unit / 2), bar.colour, stroke)
    for x, y, line in written:
        _write(image, line, middle + x, level + y, bar.colour)
    return image


def _side_by_side(
    labels: Iterable[tuple[float, str]], size_px: float, font: Path | None
) -> list[tuple[float, list[Lettering]]]:
    """The lines of each label, by its x. All are made smaller if two would touch."""
    wrapped = [(x, lines_of(words, _LABEL_COLUMNS)) for x, words in labels if words]

    def lettered(size_px: float) -> list[tuple[float, list[Lettering]]]:
        return [(x, [letter(line, size_px, font) for line in lines]) for x, lines in wrapped]

    usual = lettered(size_px)
    spans = [(x, max(line.ink.width for line in lines) + size_px / 2) for x, lines in usual]
    room = (2 * abs(x2 - x1) / (width1 + width2) for (x1, width1), (x2, width2) in pairwise(spans))
    return usual if (share := min(room, default=1)) >= 1 else lettered(int(size_px * share))


def _symbol(item: Cross | Disc | Marker, size_px: int) -> Image.Image:
    side = size_px * _SMOOTH
    image, pen = _blank(side, 2 * side if isinstance(item, Marker) else side, item.colour)
    if isinstance(item, Cross):
        near, far = side * 0.44, side * 0.56
        pen.rectangle((0, near, side, far), item.colour)
        pen.rectangle((near, 0, far, side), item.colour)
    elif isinstance(item, Disc):
        pen.ellipse((0, 0, side - 1, side - 1), item.colour)
    else:
        pen.polygon([(0, 0), (side, 0), (side / 2, side)], item.colour)
    return image.reduce(_SMOOTH)

"""Eyes, nose and mouth, as relief and tone on the right half of a face. Millimetres."""

import numpy as np

from paradigms.builtin.preconditioning.heads.render import Grid
from paradigms.builtin.preconditioning.heads.traits import Traits


def bump(distance: Grid, width: float | Grid) -> Grid:
    """1 at no distance, fading over `width`."""
    return np.asarray(np.exp(-np.minimum((distance / width) ** 2, 30)))


def ramp(value: Grid, start: float, end: float) -> Grid:
    """0 up to `start`, rising smoothly to 1 at `end`."""
    part = np.clip((value - start) / (end - start), 0, 1)
    return part * part * (3 - 2 * part)


class Face:
    def __init__(self, traits: Traits, x: Grid, y: Grid, chin: float) -> None:
        self._traits, self._x, self._y = traits, x, y
        self.relief = np.zeros_like(x)
        self.tone = np.ones_like(x)
        self.gloss = np.full_like(x, 0.06)
        nose = -43 - 4.5 * traits.nose_length
        mouth = nose + 0.33 * (chin - nose)
        self._bones(chin, nose, mouth)
        self._nose(nose)
        self._mouth(mouth, nose)
        self._eye()
        self._brow()

    def _spot(self, x: float, y: float, width: float, height: float) -> Grid:
        return bump(self._x - x, width) * bump(self._y - y, height)

    def _bones(self, chin: float, nose: float, mouth: float) -> None:
        traits, x, y = self._traits, self._x, self._y
        self.relief += (3.5 + 2 * traits.brow_ridge) * bump(y - 18, 10) * ramp(x, 66, 30)
        self.relief += (4 + 2.5 * traits.cheekbones) * self._spot(46, -25, 18, 15)
        self.relief += (3 * traits.jowls - 0.5) * self._spot(44, -60, 15, 20)
        self.relief += 5 * bump(x, 18 + 4 * traits.chin_width) * bump(y - chin - 18, 13)
        self.relief -= 2.2 * self._spot(0, mouth - 17, 18, 5)

        down = (nose + 8 - y) / (nose - mouth + 12)
        fold = x - (21 + 2 * traits.nose_width + 22 * down - 8 * down**2)
        self.relief += (
            (0.9 + 0.7 * traits.age) * np.tanh(fold / 3) * bump(fold, 11) * bump(down - 0.4, 0.45)
        )
        lines = np.sin((y + x**2 / 500) / 1.5) * bump(y - 46, 12) * bump(x, 40)
        self.relief += 0.16 * max(traits.age, 0) * lines

        beard = ramp(nose - 3 + 22 * ramp(x, 42, 72) - 12 * bump(x - 38, 11) - y, -4, 8)
        grain = np.random.default_rng(0).random(x.shape, np.float32) - 0.5
        self.tone *= 1 - (0.13 + 0.13 * traits.stubble) * beard * (1 + 0.6 * grain) + 0.03 * grain

    def _nose(self, base: float) -> None:
        traits, x, y = self._traits, self._x, self._y
        down = np.clip((6 - y) / (6 - base - 9), 0, 1)
        height = 2.5 + (15.5 + 3.5 * traits.nose_reach) * down**1.25
        breadth = 9.5 + (3.5 + 1.5 * traits.nose_width) * down
        underside = np.sqrt(ramp(y, base - 2.5, base + 11) + 0.004) - 0.004**0.5
        ridge = height * bump(x, breadth) * underside * ramp(y, 22, 4)
        wing_x = 12 + 2.2 * traits.nose_width
        wing = 7.5 * np.exp(
            -(np.minimum(((x - wing_x) / 7) ** 2 + ((y - base - 7) / 7) ** 2, 5) ** 2)
        )
        self.relief += (ridge**3 + wing**3) ** (1 / 3)
        self.tone *= 1 - 0.85 * bump(x - wing_x + 3, 4.2) * bump(y - base - 1.2 - x / 9, 1.9)
        self.tone *= 1 - 0.28 * self._spot(0, base - 2, 15, 4)

    def _mouth(self, level: float, nose: float) -> None:
        traits, x, y = self._traits, self._x, self._y
        half_width = 25 + 4 * traits.mouth_width
        across = x / half_width
        taper = np.clip(1 - across**2, 0, 1)
        above = y - level + 0.8 * bump(x, 4) - 0.5 * bump(x - 10, 7)
        upper = (6.3 + 2 * traits.lips) * taper * (1 - 0.22 * bump(x, 3.5)) + 0.01
        lower = (9 + 2.4 * traits.lips) * taper**0.75 + 0.01
        part = np.where(above > 0, above / upper, -above / lower)
        lip = ramp(part, 1.2, 0.8) * ramp(across, 1.0, 0.9)
        parting = bump(above, 0.95) * ramp(across, 1.1, 0.95)

        self.relief += 4 * self._spot(0, level + 2, 25, 17)
        self.relief += (2.8 + 0.7 * traits.lips) * taper * bump(part - 0.65, 0.65)
        self.relief -= 1.6 * self._spot(half_width + 1, level, 4.5, 4.5)
        self.relief -= 1.0 * self._spot(0, (nose + level) / 2 + 1, 3.5, 6)
        self.tone *= (1 - lip * np.where(above > 0, 0.3, 0.24)) * (1 - 0.8 * parting)
        self.gloss += 0.05 * lip - 0.1 * parting

    def _eye(self) -> None:
        traits = self._traits
        centre = 31.5 + 3 * traits.eye_spacing
        dx = self._x - centre
        dy = self._y - (0.04 + 0.08 * traits.eye_slant) * dx
        self.relief -= 8.5 * bump(dx + 2, 20) * bump(dy - 1, 13)
        self.relief += 6 * bump(dx, 14) * bump(dy, 9)
        self.tone *= 1 - 0.2 * bump(dx + 5, 19) * bump(dy - 1, 11)

        across = dx / (14 + 0.8 * traits.eye_opening)
        almond = np.maximum(1 - across**2, -1)
        top = (5.6 + 1.2 * traits.eye_opening) * almond * (1 - 0.18 * across) - 0.6
        bottom = -(3.6 + 0.7 * traits.eye_opening) * almond * (1 + 0.2 * across) - 0.6
        within = ramp(np.abs(across), 1.2, 0.85)
        self.tone *= 1 - 0.38 * bump(dy - 0.8 * top - 4.6, 1.1) * within
        bag = bump(dy - bottom + 5, 1.8) * within
        self.tone *= 1 - (0.08 + 0.07 * traits.age) * bag

        opening = ramp(top - dy, -0.4, 0.4) * ramp(dy - bottom, -0.5, 0.5)
        radius = np.hypot(dx, self._y - 0.7)
        iris = (0.27 + 0.2 * traits.iris) * ramp(radius, 1.9, 2.7) * ramp(radius, 7, 4) + 0.03
        white = 1.3 - 0.5 * across**2
        ball = (iris + (white - iris) * ramp(radius, 5.5, 6.3)) * (1 - 0.55 * bump(top - dy, 2.2))
        ball += 1.3 * bump(dx, 0.9) * bump(self._y - 2.4, 0.9)
        self.tone += opening * (ball - self.tone)
        self.tone *= 1 - 0.8 * bump(dy - top - 0.3, 0.95) * within
        self.tone *= 1 - 0.25 * bump(dy - bottom + 0.3, 0.7) * within
        self.gloss *= 1 - bump(dx, 14) * bump(dy, 7)

    def _brow(self) -> None:
        traits, x = self._traits, self._x
        along = (x - 11 - 2 * traits.eye_spacing) / 45
        line = 17.5 + 2.6 * traits.brow_height + 3.2 * traits.brow_slant * (along - 0.5)
        line -= 14 * (along - 0.55) ** 2
        weight = (3.9 + 1.5 * traits.brow_weight) * (1 - 0.55 * ramp(along, 0.4, 1.05))
        brow = ramp(np.abs(self._y - line) / weight, 1.35, 0.45)
        brow *= ramp(along, -0.08, 0.14) * ramp(along, 1.08, 0.8)
        hairs = 0.9 + 0.1 * np.sin(3.1 * x - 4 * self._y + 2 * np.sin(1.7 * x))
        self.tone *= 1 - (0.7 + 0.14 * traits.brow_weight) * brow * hairs
        self.gloss *= 1 - brow

"""What the phases share on the screen."""

from devices.display.scene import Disc, Picture, Scene
from paradigms.builtin.preconditioning import wording
from paradigms.builtin.preconditioning.design import Face
from paradigms.builtin.preconditioning.faces import GROUND
from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.plan.screens import instruct
from paradigms.plan.steps import Plan

GREY = Scene(background=GROUND)
INK = "#000000"


def dot(settings: Preconditioning) -> Disc:
    return Disc(settings.dot_deg, "#0030ff", degrees=True)


def portrait(settings: Preconditioning, face: Face, x_deg: float = 0) -> Picture:
    return Picture(face.name, settings.face_height_deg, x=x_deg, degrees=True)


def introduce(settings: Preconditioning, text: str, block: int = 1, blocks: int = 1) -> Plan:
    """A phase's instructions, or before its later blocks a break."""
    if settings.instructions:
        text = text if block == 1 else wording.BREAK(block=block, blocks=blocks)
        yield from instruct(text, GREY, INK)

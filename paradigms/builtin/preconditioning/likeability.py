"""Rating faces on a continuous scale, before and after learning."""

import random
from collections.abc import Sequence

from devices.display.scene import Picture, Scale
from paradigms.builtin.preconditioning import wording
from paradigms.builtin.preconditioning.design import Face, Pair, spread_out
from paradigms.builtin.preconditioning.screens import GREY, INK, introduce
from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.plan.steps import Plan, Point, Record, Show, Trial


def in_order(settings: Preconditioning, faces: Sequence[Face], rng: random.Random) -> list[Face]:
    return spread_out([*faces] * settings.likeability_showings, lambda face: face.identity, rng)


def rate(settings: Preconditioning, faces: Sequence[Face]) -> Plan:
    """Have the faces rated. Returns each face's ratings, from -1 to 1."""
    ratings: dict[Face, list[float]] = {face: [] for face in faces}
    height_deg = settings.likeability_height_deg
    scale = Scale(tuple(anchor() for anchor in wording.ANCHORS), colour=INK, y=-0.35)
    yield from introduce(settings, wording.LIKEABILITY())
    for number, face in enumerate(faces, 1):
        picture = Picture(face.name, height_deg, y=round(height_deg / 12, 2), degrees=True)
        yield Trial(number)
        yield Show(GREY, settings.gap_s)
        answer = yield Point(GREY + picture, scale, typical_s=4)
        rating = None if answer.place is None else round(2 * answer.place - 1, 3)
        ratings[face] += [] if rating is None else [rating]
        about = {"item": face.name, **face._asdict(), "stim_file": f"{face.name}.png"}
        yield Record(number, about | {"rating": rating, "response_time": answer.rt_s})
    return ratings


def label(faces: Sequence[Face], pairs: Sequence[Pair]) -> Plan:
    """Add to the table what became of each face. The first time, that is known only at the end."""
    roles = {face: ("new_view", pair) for pair in pairs for face in pair.s1.new_views()}
    roles |= {pair.s1: ("s1", pair) for pair in pairs} | {pair.s2: ("s2", pair) for pair in pairs}
    for number, face in enumerate(faces, 1):
        role, pair = roles.get(face, (None, None))
        yield Record(
            number, {"role": role, "pair": pair and pair.number, "sign": pair and pair.sign}
        )

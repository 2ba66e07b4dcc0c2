"""Who comes to the rig, for what, and how long after the one before."""

import random
from dataclasses import dataclass, replace

HOUR_S = 3600.0
DAY_S = 24 * HOUR_S
BREAKS_S = (2 * HOUR_S, 7 * HOUR_S, DAY_S, 21 * DAY_S)


@dataclass(frozen=True)
class Booking:
    """One visit. pavctl is told the ID, and only the lab knows which `person` has it."""

    subject: str = "01"
    person: str = "01"
    session: str | None = None
    task: str = ""  # the name of a further task, whose protocol is the same
    after_s: float = 0.0
    backs_out: bool = False  # leaves after the set-up, so that the ID passes to the next person


def draw_bookings(count: int, rng: random.Random) -> list[Booking]:
    """Each later one is another person, a further task, another day, or the ID's next holder."""
    kinds = rng.choices(("person", "task", "day", "holder"), (4, 2, 1, 2), k=count - 1)
    bookings = [Booking(session="1" if "day" in kinds else None)]
    first = bookings[0]
    for number, kind in enumerate(kinds, 2):
        last, label = bookings[-1], f"{number:02d}"
        newcomer = replace(first, subject=label, person=label)
        if kind == "task":
            bookings.append(replace(last, task=f"task{number}", after_s=0))
        elif kind == "day":
            later_s = rng.choice(BREAKS_S[2:])
            bookings.append(replace(last, session=str(number), task="", after_s=later_s))
        elif kind == "holder" and (last.session, last.task) == (first.session, ""):
            bookings[-1] = replace(last, backs_out=True)
            bookings.append(replace(newcomer, subject=last.subject))
        else:
            bookings.append(replace(newcomer, after_s=rng.choice((0, 0, *BREAKS_S))))
    return bookings

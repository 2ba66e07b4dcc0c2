"""Which code an event gets."""

import random

from devices.triggers.codes import Code, Codebook

ALL = range(1, 256)


def values(book):
    return {code.event: code.value for code in book.listed}


def test_a_steps_code_comes_before_the_rigs_and_that_before_the_automatic_one():
    book = Codebook(ALL, {"cue": 1}, [("cue", None), ("cue", 2), ("us", None)])
    assert book.listed == [Code(1, "cue"), Code(2, "cue"), Code(4, "us")]
    assert book.code(None) is None and Codebook().code("cue", 2) is None


def test_automatic_codes_stay_from_release_to_release():
    names = ("fixation", "csd", "csp", "us", "swallow", "dose")
    assert values(Codebook(ALL, {}, [(name, None) for name in names])) == {
        "fixation": 26,
        "csd": 92,
        "csp": 5,
        "us": 4,
        "swallow": 116,
        "dose": 118,
    }


def test_names_get_codes_of_their_own_whatever_their_order():
    rng, allowed = random.Random(0), [code for code in ALL if not code & 0b1001]
    events = [(f"event{number}", None) for number in range(55)] + [("own", 2)]
    books = [Codebook(allowed, {"unused": 4}, rng.sample(events, len(events))) for _ in range(2)]
    assert books[0].listed == books[1].listed and not books[0].without_own
    codes = [*values(books[0]).values(), books[0].code("unforeseen").value]
    assert len(set(codes)) == 57 and set(codes) <= set(allowed) - {4}


def test_only_names_that_want_one_code_move():
    events = [(f"event{number}", None) for number in range(60)]
    alone = {event[0]: Codebook(ALL, {}, [event]).listed[0].value for event in events}
    together = values(Codebook(ALL, {}, events))
    moved = [name for name in alone if alone[name] != together[name]]
    assert len(moved) == len(alone) - len(set(alone.values())) > 0

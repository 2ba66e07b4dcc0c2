"""The matching of attempts to images, on its own."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.export.images.pairing import Image, Scan, pair


def run(name, series=None, volumes=100, began_s=0.0):
    return Scan(name, 2.0, volumes, volumes, True, series, 0, began_s)


def aborted(name, heard=30, series=None, began_s=0.0):
    return Scan(name, 2.0, heard, 100, False, series, 0, began_s)


def image(name, series=None, volumes=100, at_s=None, number=None, tr_s=2.0):
    return Image(name, volumes, tr_s, frozenset([series] if series else []), at_s, number)


def outcome(scans, images, **options):
    result = pair(scans, images, **options)
    return {scan.name: one.stem for scan, one in result.pairs.items()}, " ".join(result.problems)


@pytest.mark.parametrize(
    "images",
    [
        [image("b", 9), image("a", 5)],
        [image("b", number=10), image("a", number=2)],
        [image("b", 2, at_s=40_000), image("a", 7, at_s=39_000)],  # numbered anew after a break
        [image("b", at_s=100), image("a", at_s=86_000)],  # past midnight
    ],
)
def test_the_order_of_acquisition_decides(images):
    assert outcome([run("1"), run("2")], images) == ({"1": "a", "2": "b"}, "")


def test_a_noted_series_comes_before_the_order():
    images = [image("a", 5), image("b", 9)]
    assert outcome([run("1", 9), run("2", 5)], images) == ({"1": "b", "2": "a"}, "")


@pytest.mark.parametrize(
    ("scans", "images", "paired", "named"),
    [
        ([run("1"), run("2")], [image("a", 5)], {}, "for certain: a (100 volumes"),
        ([run("1")], [image("a", 5), image("b", 6)], {}, "for certain"),
        ([run("1"), run("2")], [image("a"), image("b")], {}, "for certain"),
        ([run("1", 5)], [image("a", 5, 104)], {}, "has 104 volumes, and 1 had 100 volumes"),
        ([run("1", 5)], [image("a", 5, tr_s=1.0)], {}, "a TR of 1 s"),
        ([run("1", 6)], [image("a", 5)], {}, "series 6"),
        ([run("1", 5), run("2", 5)], [image("a", 5), image("b", 6)], {}, "share its series 5"),
        ([run("1")], [image("false start", 4, 3), image("a", 5)], {"1": "a"}, "false start"),
        ([run("1", 5), run("2")], [image("a", 5)], {"1": "a"}, "no image of 2"),
        ([run("1", 5), run("2")], [image("a", 5), image("b", 4)], {"1": "a"}, "for certain: b"),
        (
            [aborted("x"), aborted("y"), run("1")],
            [image("a", 4, 40), image("b", 5)],
            {"1": "b"},
            "a (40",
        ),
    ],
)
def test_what_is_in_doubt_is_named_and_not_paired(scans, images, paired, named):
    pairs, problems = outcome(scans, images)
    assert pairs == paired and named in problems


def test_an_aborted_attempt_may_lack_its_image():
    assert outcome([aborted("x"), run("1")], [image("a", 5)]) == ({"1": "a"}, "")


def test_noted_series_settle_a_lost_image_and_a_scan_without_a_task():
    result = pair([run("1", 5), run("2", 6)], [image("a", 6), image("pilot", 3)], [3])
    assert [(scan.name, one.stem) for scan, one in result.pairs.items()] == [("2", "a")]
    assert (result.problems, result.notes) == ([], ["No image has series 5, which is 1."])


def test_without_an_order_only_lengths_decide():
    images = [image("b", 1), image("a", 2, 40)]
    scans = [aborted("x"), run("1")]
    assert outcome(scans, images, one_day=False) == ({"x": "a", "1": "b"}, "")
    assert outcome([run("1"), run("2")], [image("a", 1), image("b", 2)], one_day=False)[0] == {}


def test_times_of_day_expose_an_aborted_scan_that_ran_on_where_its_repeat_is_lacking():
    scans = [run("1"), run("2", began_s=300), aborted("x", began_s=600), run("3", began_s=900)]
    first = [image("a", at_s=5000), image("b", at_s=5300.4)]
    assert outcome(scans, [*first, image("c", at_s=5900.7)])[0]["3"] == "c"
    pairs, problems = outcome(scans, [*first, image("c", at_s=5600.7)])
    assert not pairs and problems


@given(st.lists(st.tuples(*[st.booleans()] * 3, st.integers(1, 100)), min_size=1, max_size=8))
def test_no_pair_is_wrong_while_every_completed_run_has_its_image(visit):
    scans, images = [], []
    for n, (completed, converted, noted, volumes) in enumerate(visit, 1):
        series = n if noted else None
        scans.append(run(str(n), series) if completed else aborted(str(n), volumes, series))
        if completed or converted:
            images.append(image(str(n), n, 100 if completed else volumes))
    pairs, problems = outcome(scans, images[::-1])
    assert all(scan == stem for scan, stem in pairs.items())
    assert bool(problems) == (len(pairs) < len(images))


@pytest.mark.parametrize("series", [(None, None), (5, 6)])
@pytest.mark.parametrize("apart_s", [0, 0.4, 150])
def test_images_closer_than_a_run_is_long_are_one_scan(series, apart_s):
    images = [image("a", 5, at_s=900), image("copy", 6, at_s=900 + apart_s)]
    pairs, problems = outcome([run("1", series[0]), run("2", series[1])], images)
    assert not pairs and "a and copy are closer in time" in problems


def test_a_copy_keeps_only_its_own_run_in_doubt_until_one_is_named():
    images = [image("a", 5, at_s=900), image("copy", 6, at_s=900), image("b", 7, at_s=1101)]
    assert outcome([run("1"), run("2")], images)[0] == {"2": "b"}
    assert outcome([run("1", 6), run("2")], images) == ({"1": "copy", "2": "b"}, "")


@pytest.mark.parametrize("factor", [100, 1000])
def test_a_series_may_be_noted_as_the_console_shows_it(factor):
    images = [image(name, factor * n + 1) for name, n in [("pilot", 3), ("a", 5), ("b", 12)]]
    found = outcome([run("1", 12), run("2", 5)], images, other_series=[3])
    assert found == ({"1": "b", "2": "a"}, "")

"""The journal's reader, on files that were cut short or garbled."""

import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from controller.bus.messages.base import SESSION
from controller.bus.messages.doses import Intent
from controller.bus.messages.visit import Began, PhaseEnd, PhaseKept, PhaseStart, SeriesNoted
from controller.journal.checksums import checksummed
from controller.journal.files import journals, next_journal, read_journal
from controller.journal.history import History
from labfiles.errors import BadInput
from testbed.campaign.lab import Lab
from testbed.campaign.operator import RandomOperator
from testbed.campaign.setups import Setup


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """A journal's lines and events, and a place to write variants of it."""
    folder = tmp_path_factory.mktemp("journal")
    with Lab(folder / "data", Setup()) as lab:
        lab.run(RandomOperator(lab, random.Random(0), careful=True).operate)
    path = max(journals(folder / "data/sourcedata/sub-01"), key=lambda path: path.stat().st_size)
    return path.read_bytes().splitlines(True), list(read_journal(path)), folder / path.name


@given(st.data(), st.sampled_from([0, 1, 4096]))
@settings(max_examples=60)
def test_cut_anywhere_it_gives_exactly_the_whole_lines(sample, data, zeros):
    lines, events, path = sample
    whole = data.draw(st.integers(0, len(lines) - 1))
    torn = lines[whole][: data.draw(st.integers(0, len(lines[whole]) - 2))]
    path.write_bytes(b"".join(lines[:whole]) + torn + bytes(zeros))
    assert list(read_journal(path)) == events[:whole]
    assert History.read(path.parent).current is None


@given(st.data(), st.binary(max_size=12))
@settings(max_examples=150)
def test_a_garbled_line_costs_that_line_alone(sample, data, junk):
    lines, events, path = sample
    number = data.draw(st.integers(1, len(lines) - 1))
    line, damaged = lines[number], []
    start = data.draw(st.integers(0, len(line) - 2))
    end = data.draw(st.integers(start, min(start + 12, len(line) - 1)))
    path.write_bytes(
        b"".join([*lines[:number], line[:start], junk, line[end:], *lines[number + 1 :]])
    )
    read, after = list(read_journal(path, damaged)), events[number + 1 :]
    assert read[:number] == events[:number] and read[len(read) - len(after) :] == after
    assert read == events or number + 1 in damaged
    History.read(path.parent)


@given(st.binary(max_size=60) | st.just(b"[" * 100_000 + b"\n"))
def test_any_bytes_are_read_or_refused_plainly(sample, content):
    sample[2].write_bytes(content)
    with suppress(BadInput):
        assert list(read_journal(sample[2])) == []


@given(st.data(), st.integers(1, 255))
@settings(max_examples=100)
def test_no_changed_byte_changes_an_event(sample, data, flipped):
    lines, events, path = sample
    content = bytearray(b"".join(lines[:40]))
    content[data.draw(st.integers(0, len(content) - 1))] ^= flipped
    path.write_bytes(content)
    with suppress(BadInput):
        assert all(event in events for event in read_journal(path))


@pytest.mark.parametrize("which", ["journal", "essentials"])
@pytest.mark.parametrize(
    ("visit", "kind", "field"),
    [
        ("01", b"workup.level", b'"level":"'),
        ("01", b"trial.record", b'"trial":'),
        ("04", b"dose.intent", b'"counted_ml":0.'),
        ("04", b"dose.intent", b'"seq":'),
    ],
)
def test_a_journal_without_checksums_is_checked_against_its_copy(
    tmp_path, which, visit, kind, field
):
    stored = Path(__file__).parents[2] / f"released/7ae8a1b/data/sourcedata/sub-{visit}/ses-1"
    before, folder = History.read(stored), shutil.copytree(stored, tmp_path / "visit")
    content = bytearray((path := folder / f"{which}-01.jsonl").read_bytes())
    digit = content.index(field, content.index(b'{"kind":"%s"' % kind)) + len(field)
    content[digit] = ord("3" if content[digit] != ord("3") else "2")
    path.write_bytes(content)
    after = History.read(folder)
    assert (len(before.damage), len(after.damage)) == (0, 1)
    assert after.total_ml >= before.total_ml and not after.stimuli.chosen


def test_a_damaged_intent_still_counts(sample):
    lines, _, path = sample
    path.write_bytes(b"".join(lines))
    total_ml = History.read(path.parent).total_ml
    path.write_bytes(b"".join(line.replace(b'{"kind":"dose.intent"', b"\0") for line in lines))
    assert History.read(path.parent).total_ml == pytest.approx(total_ml, rel=0.07) and total_ml


def test_a_copy_with_a_byte_order_mark_and_crlf_reads_the_same(sample):
    lines, events, path = sample
    path.write_bytes(b"\xef\xbb\xbf" + b"".join(lines).replace(b"\n", b"\r\n"))
    assert list(read_journal(path)) == events


def test_a_newer_format_is_refused(sample):
    lines, _, path = sample
    path.write_bytes(checksummed(b'{"format":99}') + b"".join(lines[1:]))
    with pytest.raises(BadInput, match=f"{path.name} has format 99"):
        list(read_journal(path))


def test_journals_are_in_order_of_number_past_99(tmp_path):
    for name in ("journal-100.jsonl", "journal-99.jsonl", "journal-99 - Copy.jsonl"):
        (tmp_path / name).touch()
    assert [path.stem for path in journals(tmp_path)] == ["journal-99", "journal-100"]
    assert next_journal(tmp_path).stem == "journal-101"


def test_a_late_intent_leaves_its_dose_in_the_attempt_that_queued_it(sample):
    _, events, _ = sample
    start = next(event for event in events if isinstance(event, PhaseStart))
    intent = next(event for event in events if isinstance(event, Intent) and event.trial)
    history = History()
    for event in [*events[: events.index(intent)], start, start, intent]:
        history.add(event)
    assert [len(attempt.doses) for attempt in history.attempts[-3:]] == [1, 0, 0]


@pytest.mark.parametrize(("stored", "numbers"), [([2, 3], [2, 3]), ([1, 1], [1, 2])])
def test_attempts_keep_their_numbers_if_an_earlier_one_is_lost(sample, stored, numbers):
    _, events, _ = sample
    start = next(event for event in events if isinstance(event, PhaseStart))
    history = History()
    history.add(events[0])
    for number in stored:  # an older journal gives each the default, 1
        history.add(replace(start, attempt=number))
        history.add(Began())
    assert [attempt.start.attempt for attempt in history.attempts] == numbers
    assert history.next_attempt(start.phase) == numbers[-1] + 1


def test_an_attempt_is_known_by_its_arming_if_an_earlier_one_is_lost(sample):
    _, events, _ = sample
    start = next(event for event in events if isinstance(event, PhaseStart))
    history = History()
    for event in (events[0], replace(start, arming=2), replace(start, arming=3)):
        history.add(event)
    history.add(SeriesNoted(start.phase, 2, 7))
    history.add(PhaseKept(start.phase, 3))
    assert [(one.series, one.kept) for one in history.attempts] == [(7, False), (None, True)]


def test_events_that_waited_for_a_new_journal_stay_in_their_attempt(sample):
    _, events, _ = sample
    start = next(event for event in events if isinstance(event, PhaseStart) and event.is_run)
    after = events[events.index(start) :]
    end = next(event for event in after if isinstance(event, PhaseEnd))
    own, ended = after[: after.index(end)], PhaseEnd(start.phase, "No journal.")
    ended.t, ended.source = end.t + 3, SESSION

    def attempt_with_end_after(count):
        history = History()
        for event in [events[0], *own[:count], ended, *own[count:]]:
            history.add(event)
        assert history.current is None
        return history.attempts[-1]

    early, usual = attempt_with_end_after(len(own) // 2), attempt_with_end_after(len(own))
    assert usual.flips and (early.flips, early.pulses) == (usual.flips, usual.pulses)
    assert (early.trial, early.end) == (usual.trial, ended)

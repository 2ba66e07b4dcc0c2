import re

import pytest

from controller.export.dataset import export
from controller.export.report.wording import numbered

NOTE = '=HYPERLINK("x")\t<img src=x onerror=alert(1)>\n{{ 7 * 7 }} </table><script>'


def after(kind, *added):
    """A change to the journal: more events after the first of a kind."""
    pending = [{"source": "test", **event} for event in added]

    def change(event):
        more = [e | {"t": event["t"]} for e in pending] if event["kind"] == kind else []
        pending[:] = [] if more else pending
        return [event, *more]

    return change


def test_a_good_visit_says_so_first_and_has_every_part(whole):
    page = whole.report()
    parts = [
        "SIMULATED", "smoke", "Good visit", "no deviation", "94 of 94", "chosen in taste",
        "Course of the visit", "Pulses and drift", "Onset errors",
        "Doses", "Calibration used", "Pupil", "outcome: juice", "Ratings", "knowledge", "Methods",
        "2 scanner runs of 47 volumes (TR 0.6 s)", "completed 11 of 11 doses", "500 Hz",
    ]  # fmt: skip
    assert re.search(".*".join(map(re.escape, parts)), page.text, re.DOTALL)
    answers = [row["correct"] for row in whole.rows("*acq-knowledge_beh.tsv")]
    assert f"{answers.count('1')} of {len(answers)} (" in page.text
    assert "nan" not in re.sub(r'src="[^"]*"', "", page.html)


def test_the_page_fetches_nothing(whole):
    page = whole.report()
    addresses = [tag[key] for _, tag in page.tags for key in ("src", "href") if key in tag]
    assert len(addresses) >= 8 and all(one.startswith("data:image/png") for one in addresses)
    assert not re.search(r"<script|<link|url\(|@import", page.html)


def test_a_bad_visit_lists_every_deviation_before_the_figures(troubled):
    top = troubled.report().text.partition("phases completed")[0]
    for deviation in (
        "Complete, with serious deviations",
        "started 3 times",
        "Ended early in trial 2. Line",
        "dose of trial 2 was partial: the pump counted",
        "No pulse came for volume",
        "The controller crashed",
        "Went on from trial 3",
        "No eye samples for 3.",
        "is still on the tracker",
    ):
        assert deviation in top


def test_a_visit_that_stopped_between_phases_is_incomplete(whole, tmp_path):
    data = whole.copy(tmp_path / "cut")
    journal = data.journal().read_bytes()
    data.crash_after(journal[: journal.rindex(b'{"kind":"phase.start"')])
    export(data.root)
    assert re.search("Incomplete visit.*Still to do: knowledge\\.", data.report().text, re.DOTALL)


def late_cue(event):
    late = event["kind"] == "display.flip" and (event["event"], event["trial"]) == ("csp", 3)
    return [event | {"t": event["t"] + 0.2, "late": True} if late else event]


def never_sent(event):
    return [] if event["kind"] == "dose.sent" else done_as(outcome="dropped", reason="late")(event)


def real_pumps(event):
    for line in event.get("rig", {}).get("lines", {}).values():
        line["mock"] = False
    return [event]


def small_screen_in_format_1(event):
    if event["kind"] != "journal.header":
        return [event]
    event["rig"]["screen"]["mock"] = False
    size = {"screens": 1, "width_px": 800, "height_px": 600, "flips_hz": 60}
    return [event | {"format": 1}, {"kind": "display.measured", "source": "test"} | size]


def without(kind, seq=None):
    return lambda event: [event] * (event["kind"] != kind or seq not in (None, event["seq"]))


def done_as(**changes):
    return lambda event: [event | changes if event["kind"] == "dose.done" else event]


@pytest.mark.parametrize(
    ("change", "deviation"),
    [
        (late_cue, "1 screen came over a frame off time, in trial 3"),
        (small_screen_in_format_1, "Screen: It has 800 × 600 pixels, not"),
        (real_pumps, "Line juice had no calibration"),
        (without("scanner.pulse", 2), "Time zero is uncertain"),
        (without("tracker.sync"), "No eye data"),
        (without("dose.done"), "may or may not have been pumped"),
        (without("dose.ack"), "The journals lack 4 events"),
        (done_as(counter_ml=0.9), "the pump counted 0.90 of 0.75 ml"),
        (never_sent, "4 doses not given (trials 1–4). Late."),
        (after("phase.began", {"kind": "input.stray", "key": "t"}), "came in: 't'"),
        (after("phase.end", {"kind": "gate.stop", "reason": "Escape"}), "STOP: Escape"),
        (after("phase.end", {"kind": "alert", "level": "error", "text": "Odd."}), "Odd."),
        (
            after("phase.end", {"kind": "pump.stopped", "line": "juice", "confirmed": False}),
            "did not confirm STOP",
        ),
    ],
)
def test_each_kind_of_deviation_is_named(smoke, change, deviation):
    smoke.rewrite(change)
    export(smoke.root)
    assert deviation in smoke.report().text.partition("phases completed")[0]


def test_the_calibration_that_was_applied_is_shown(smoke):
    made = {"number": 3, "made": "2020-01-02T10:00:00+00:00", "slope": 0.94, "lag_s": 0.12}
    made |= {"intercept_ml": -0.01, "bias_percent": 0.5, "cv_percent": 1.25}
    smoke.rewrite(real_pumps)
    smoke.rewrite(lambda e: [e | {"calibrations": {"juice": made}} if "rig" in e else e])
    export(smoke.root)
    text = smoke.report().text
    for part in ("no. 3, 2020-01-02", "0.9400 × commanded − 0.0100 ml, lag 120 ms", "days old"):
        assert part in text


def test_typed_text_stays_text(smoke):
    smoke.rewrite(after("phase.began", {"kind": "operator.note", "text": NOTE}))
    smoke.rewrite(lambda e: [e | {"problem": NOTE} if e["kind"] == "phase.end" else e])
    export(smoke.root)
    page = smoke.report()
    assert NOTE in page.text
    assert "script" not in dict(page.tags)
    assert all(one["src"].startswith("data:image/png") for tag, one in page.tags if tag == "img")
    [attempt] = smoke.rows("*_attempts.tsv")
    assert attempt["problem"].startswith("'=HYPERLINK") and attempt["simulated"] == "1"


def test_long_lists_are_shortened():
    assert numbered("volume", [9, 3, 7, 8, 12]) == "volumes 3, 7–9 and 12"
    assert numbered("trial", range(1, 100, 2)).endswith("21, 23 and more")

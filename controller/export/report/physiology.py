"""Imported physiology in the report: how well each run aligned, and each channel around events."""

from collections.abc import Sequence

from controller.export.recorder.files import BODY_EPOCH_S
from controller.export.report.figures import Figure, event_means
from controller.export.report.timelines import Timeline
from controller.export.report.wording import signed

_HEADINGS = ("Phase", "File", "Found by", "Time zero at", "Drift", "Residual, RMS / worst")
_SMALLEST_SCALE = 1e-12  # a channel's units may be of any size


def rows(timelines: Sequence[Timeline]) -> list[tuple[str, ...]]:
    """Headings, then the rows. Empty if nothing was imported."""
    found = [
        (
            line.name,
            one.imported.file,
            f"{one.run.found:,} of {one.run.sent:,} {one.imported.by}"
            + ", by order" * (one.imported.by == "pulses"),
            f"{one.run.zero_s:.3f} s",
            f"{signed(1e6 * (one.run.stretch - 1))} ppm",
            f"{one.run.residual_ms:.2f} / {one.run.worst_ms:.2f} ms",
        )
        for line in timelines
        for one in line.recorded
    ]
    return [_HEADINGS, *found] if found else []


def figures(timelines: Sequence[Timeline]) -> dict[str, Figure]:
    """A figure of each channel's mean response to the events."""
    names = dict.fromkeys(n for line in timelines for one in line.recorded for n in one.epochs)
    return {
        name: event_means(
            [(t, one.epochs[name]) for t in timelines for one in t.recorded if name in one.epochs],
            BODY_EPOCH_S,
            _SMALLEST_SCALE,
        )
        for name in names
    }

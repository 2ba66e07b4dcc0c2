"""Where a task's tables hold what a learning model needs.

A paradigm imports this module, also in the engine, so it imports nothing heavy.
"""

from dataclasses import dataclass

from paradigms.analysis.comparisons import Names


@dataclass(frozen=True)
class Learning:
    """Each of `cue`, `then`, `outcome` and `column` is written `[EVENT:]COLUMN[=VALUE]`."""

    cue: str
    """Names the trial's cue."""
    outcome: str
    """How much came, or with `=VALUE` whether that came."""
    column: str | None = None
    """The response to the cue. Without it, or where most trials lack it, the pupil is fitted."""
    then: str | None = None
    """Names a second cue, which comes between the first and the outcome."""
    event: Names = ()
    """The events that show the cue. A trial without one of them is passed over."""
    probe: Names = ()
    """Those of them after which no outcome can come, as people know, so that nothing is learned."""
    new_cues_each_session: bool = False
    """Whether a cue's name stands for another picture in each session."""

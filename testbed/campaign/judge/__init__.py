"""The promises, checked from the outside: against the emulated motors, lines, tubes and disk.

The promises' figures are written out here, so that a change to the product's cannot move them.
"""

from testbed.campaign.judge import doses, experience, latches, records, squeezes, stimuli, tables
from testbed.campaign.judge.evidence import flows_of, journal_lines, stimuli_of
from testbed.campaign.lab import Lab


def violations(lab: Lab, exported: bool = False) -> list[str]:
    """Each starts with its kind, and a colon. If the data were `exported`, the tables count too."""
    lines = list(journal_lines(lab))
    flows, trains = flows_of(lab, lines), stimuli_of(lab, lines)
    return [
        *doses.unmeant(lab, flows),
        *doses.given_twice(lab, flows),
        *doses.past_limits(lab, flows),
        *doses.wrong_liquid(lab, flows),
        *stimuli.unmeant(lab, trains),
        *squeezes.uncalled_for(lab, flows, trains),
        *doses.given_twice(lab, trains),
        *stimuli.ports_opened(lab),
        *stimuli.stale_levels(lab, trains),
        *stimuli.past_limits(lab, trains),
        *stimuli.miscounted(lab, trains, lines),
        *latches.despite_stop(lab, flows, trains),
        *latches.despite_stall(lab, flows),
        *records.wrong_outcomes(flows, lines),
        *records.miscounted(lab, flows),
        *records.despite_accidents(lab, flows),
        *records.lost_events(lab, lines),
        *(tables.untrue(lab, flows) if exported else ()),
        *(tables.untrue_stimuli(lab, trains) if exported else ()),
        *(experience.untrue(lab, lines) if exported else ()),
    ]

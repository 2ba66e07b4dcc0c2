"""How the simulated room behaves. On the command line: `--set mock.KEY=VALUE`."""

from typing import Annotated

from pydantic import Field

from paradigms.plan.participant import Traits

Drift = Annotated[float, Field(ge=-1000, le=1000)]


class Mock(Traits):
    drift_ppm: Drift = 20  # of the scanner's clock
    jitter_ms: float = Field(0.2, ge=0, le=5)  # SD of a pulse's time
    dummy_s: float = Field(3.6, ge=0, le=600)  # of silent scans before the first volume
    start_button: bool = False  # the scanner waits for `StartScan`, instead of for arming
    tracker_drift_ppm: Drift = -30
    peak: float = Field(100, gt=0, le=1e9)  # a signal's level at the hardest squeeze
    queued_swaps: int = Field(0, ge=0, le=3)  # that return early, as under triple buffering
    # By line: what really comes out is gain × the pump's own count + offset.
    pump_gain: dict[str, Annotated[float, Field(ge=0.5, le=1.5)]] = Field(default_factory=dict)
    pump_offset_ml: dict[str, Annotated[float, Field(ge=-1, le=1)]] = Field(default_factory=dict)

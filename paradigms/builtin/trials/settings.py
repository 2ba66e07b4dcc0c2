"""What is the same for all trials. The list has the rest."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from labfiles.settings import Settings

Seconds = Annotated[float, Field(ge=0.05, le=600)]


class Trials(Settings):
    trials: Path | None = Field(
        None, description="The list: CSV, TSV or xlsx. Its name may hold {subject} and {session}"
    )
    shuffle: bool = Field(False, description="Give each person their own order within each run")
    instructions: str = Field("", max_length=2000, description="Shown before the first run")

    tr_s: float = Field(1, ge=0.1, le=10, description="The scanner's repetition time")
    lead_in_s: Seconds = Field(10, description="The cross before a run's first trial")
    lead_out_s: Seconds = Field(10, description="A blank screen after its last")
    picture_height: float = Field(0.3, gt=0, le=1, description="In screen heights")

    outcome_s: Seconds = Field(3, description="From the US to the ITI, unless the list says")
    volume_ml: float = Field(0.5, gt=0, le=60, description="Of a dose, unless the list says")
    rate_ml_min: float = Field(25, gt=0, le=600, description="Of every dose")
    stimulator: str = Field(
        "shock", pattern=r"^\w[\w-]{0,39}$", description="The one that 1 or yes in the list means"
    )
    pulses: int = Field(1, ge=1, le=100, description="In a stimulus, unless the list says")
    pulse_interval_s: float = Field(0.05, ge=0.002, le=0.5, description="Within a stimulus")

    rating_when: Literal["cue", "after"] = Field(
        "cue", description="A question is asked during the cue, or after the outcome"
    )
    rating_s: Seconds = Field(5, description="How long a question after the outcome lasts")
    rating_steps: Literal[0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11] = Field(
        5, description="Ticks on the scale, numbered from 1. With 0 it is a line, from 0 to 1"
    )
    rating_low: str = Field("not at all", max_length=200, description="At the scale's left end")
    rating_high: str = Field("very much", max_length=200, description="At its right end")
    rating_confirm: bool = Field(True, description="Else the marker counts where it was moved last")

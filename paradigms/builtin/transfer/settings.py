"""Every number of the experiment. It follows no one paper, so all are our own choice (†)."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings

Seconds = Annotated[float, Field(ge=0.05, le=60)]
Name = Annotated[str, Field(pattern=r"^\w[\w .'-]{0,39}$")]


class Transfer(Settings):
    juices: tuple[Name, Name] = Field(
        ("apple juice", "orange juice"), description="† Each needs a line"
    )
    volume_ml: float = Field(0.5, ge=0.01, le=10, description="† One dose")
    rate_ml_min: float = Field(25, ge=0.1, le=200, description="† Sets how long a dose takes")
    design: int = Field(
        2, ge=1, le=2, description="† 1 has the earlier order, counterbalancing and pictures"
    )
    instructions: bool = Field(True, description="Show the participant's instructions")

    trials_per_button: int = Field(10, ge=1, le=100, description="† Of pressing for juice")
    most_presses: int = Field(5, ge=1, le=50, description="† A dose costs from 1 press to this")
    press_limit_s: Seconds = Field(3, description="† A longer pause ends the trial without juice")
    gap_s: Seconds = Field(2, description="† The cross before each trial of pressing")

    trials_per_cue: int = Field(8, ge=1, le=100, description="† Of conditioning")
    cue_s: Seconds = Field(6, description="† A cue, in conditioning and in the test")
    outcome_s: Seconds = Field(3, description="† The juice's name, from the start of its dose")
    swallow_s: Seconds = Field(2, description="† The prompt to swallow")

    tests_per_cue: int = Field(6, ge=1, le=100, description="† Of the transfer test")
    baseline_s: Seconds = Field(6, description="† The buttons alone, before each cue of the test")

    tr_s: float = Field(1, ge=0.1, le=10, description="† The scanner's repetition time")
    lead_in_s: Seconds = Field(10, description="† Before a run's first trial")
    iti_min_s: Seconds = Field(4, description="† Shortest cross after a trial in a run")
    iti_max_s: Seconds = Field(8, description="† Longest cross after a trial in a run")
    lead_out_s: Seconds = Field(10, description="† After a run's last trial")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if len({name.lower() for name in (*self.juices, "water")}) < 3:
            raise ValueError("juices must be two different names, other than water")
        if self.iti_min_s > self.iti_max_s:
            raise ValueError("iti_min_s is above iti_max_s. Change one of them")
        if self.outcome_s < (dose_s := 60 * self.volume_ml / self.rate_ml_min):
            raise ValueError(f"a dose takes {dose_s:.2f} s. Make outcome_s at least that long")
        return self

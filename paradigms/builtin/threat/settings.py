"""Every number of the experiment. It follows no one paper, so all are our own choice (†)."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings

Seconds = Annotated[float, Field(ge=0.05, le=600)]


class Threat(Settings):
    us: Literal["noise", "stimulator"] = Field("noise", description="What follows the CS+")
    noise_s: float = Field(1, ge=0.05, le=5, description="† How long the noise lasts")
    sound: Path | None = Field(None, description="A sound file of the lab's, in place of the noise")
    stimulator: str = Field(
        "shock", pattern=r"^\w[\w-]{0,39}$", description="Its name in the rig file"
    )
    pulses: int = Field(1, ge=1, le=100, description="† In the stimulator's train")
    pulse_interval_s: float = Field(0.05, ge=0.002, le=0.5, description="† Within that train")

    images: Path | None = Field(None, description="A folder with the lab's own two cues")
    equalise_images: bool = Field(True, description="Bring those to the same luminance")

    runs: int = Field(2, ge=1, le=20, description="† Scanner runs on each day")
    trials_per_cue: int = Field(8, ge=1, le=100, description="† In each run")
    reinforced_fraction: float = Field(0.625, gt=0, le=1, description="† Of the CS+, on day 1")
    rating_steps: int = Field(4, ge=2, le=8, description="† Of expectancy, with a button each")
    design: int = Field(
        2, ge=1, le=2, description="† 1 has the earlier order, counterbalancing and pictures"
    )
    instructions: bool = Field(True, description="Show the participant's instructions")

    tr_s: float = Field(1, ge=0.1, le=10, description="† The scanner's repetition time")
    lead_in_s: Seconds = Field(10, description="† Before the first trial")
    cue_s: Seconds = Field(6, description="† The cue and its scale. The US starts as they end")
    outcome_s: Seconds = Field(2, description="† The cross, while the US may come")
    iti_min_s: Seconds = Field(8, description="† Shortest cross after that")
    iti_max_s: Seconds = Field(12, description="† Longest cross after that")
    lead_out_s: Seconds = Field(10, description="† After the last trial")

    @property
    def reinforced_trials(self) -> int:
        """The number of reinforced trials in each run of day 1."""
        return max(round(self.trials_per_cue * self.reinforced_fraction), 1)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.iti_min_s > self.iti_max_s:
            raise ValueError("iti_min_s is above iti_max_s. Change one of them")
        us_s = self.noise_s if self.us == "noise" else (self.pulses - 1) * self.pulse_interval_s
        if self.outcome_s < us_s and not (self.sound and self.us == "noise"):
            raise ValueError(f"the US takes {us_s:g} s. Make outcome_s at least that long")
        return self

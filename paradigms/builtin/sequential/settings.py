"""Every number of the experiment. † marks our own choice, where the paper gives none."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings
from paradigms.media import fractals as generated

Seconds = Annotated[float, Field(ge=0.05, le=600)]
Pause = Annotated[float, Field(ge=0, le=600)]
Name = Annotated[str, Field(pattern=r"^\w[\w .'-]{0,39}$")]


class Sequential(Settings):
    runs: int = Field(4, ge=1, le=40, description="Scanner runs, each with two new distal cues")
    trials_per_run: int = Field(30, ge=2, le=1000, description="Half for each distal cue")
    oddball_fraction: float = Field(0.2, ge=0, le=0.5, description="Trials that are reversed")
    oddball_free_trials: int = Field(4, ge=0, le=1000, description="† No oddball this early")
    most_repeats: int = Field(3, ge=1, le=1000, description="† Of one distal cue in a row")
    first_juice_cue: Literal["counterbalanced", "x", "y"] = Field(
        "counterbalanced", description="† In run 1: x for odd IDs and y for even, or fixed"
    )

    tr_s: float = Field(0.6, ge=0.1, le=10, description="The scanner's repetition time")
    lead_in_s: Pause = Field(12, description="† Before the first trial")
    fixation_s: Seconds = Field(2, description="† The cross alone")
    distal_min_s: Seconds = Field(4, description="† Shortest distal cue")
    distal_max_s: Seconds = Field(8, description="† Longest distal cue")
    proximal_min_s: Seconds = Field(4, description="† Shortest proximal cue before the liquid")
    proximal_max_s: Seconds = Field(8, description="† Longest proximal cue before the liquid")
    volume_ml: float = Field(0.75, ge=0.01, le=10, description="One dose")
    rate_ml_min: float = Field(25, ge=0.1, le=200, description="† Sets how long a dose takes")
    hold_s: Seconds = Field(2, description="† With the liquid in the mouth")
    swallow_s: Seconds = Field(2, description="† The prompt to swallow")
    iti_min_s: Seconds = Field(8, description="† Shortest blank between trials")
    iti_max_s: Seconds = Field(14, description="† Longest blank between trials")
    lead_out_s: Pause = Field(12, description="† After the last trial")

    fractals: int = Field(22, ge=6, le=200, description="Pictures to rate and choose from")
    images: Path | None = Field(None, description="A folder of pictures to use instead of ours")
    equalise_images: bool = Field(True, description="Match their luminance; contrast if possible")
    places: int = Field(8, ge=2, le=24, description="Places for a cue, on a ring †")
    ring_radius: float = Field(0.32, ge=0.05, le=0.45, description="† In screen heights")
    cue_size: float = Field(0.24, ge=0.02, le=0.5, description="† In screen heights")

    instructions: bool = Field(True, description="Show the participant's instructions")
    tasting: Literal["hand", "lines", "none"] = Field(
        "hand", description="Taste from cups, from a line for each liquid, or not at all"
    )
    juices: tuple[Name, Name] = Field(
        ("apple juice", "cranberry apple juice"), description="The two to choose from"
    )
    ratings: bool = Field(True, description="Rate pictures, appetite and liquids")
    final_appetite: bool = Field(True, description="Rate hunger and thirst after the last run too")
    expectancy: bool = Field(False, description="† Ours: rate the liquid expected after each CSd")
    expectancy_s: Seconds = Field(5, description="† How long that rating stays")
    revaluation: bool = Field(
        False, description="† Ours: after the runs, swap X's and Y's liquids and probe the CSd"
    )
    revaluations_per_cue: int = Field(6, ge=1, le=100, description="† Trials of X alone, and of Y")
    probes_per_cue: int = Field(2, ge=1, le=20, description="† Ratings of each CSd after those")
    rating_limit: int = Field(3, ge=1, le=5, description="Scales run from minus this to plus")
    gap_s: Seconds = Field(0.4, description="† The blank between questions")
    knowledge_test: bool = Field(True, description="End with the unannounced test")
    probe_s: Seconds = Field(1, description="† The probe alone, before the two targets")
    bet_step_usd: float = Field(0.25, ge=0.01, le=100_000, description="Bets go up in these steps")
    bet_steps: int = Field(4, ge=1, le=10, description="Steps from no bet to the highest")
    bonus_limit_usd: float = Field(5, ge=0, le=1_000_000, description="The largest bonus")
    currency: str = Field(
        "$", min_length=1, max_length=5, description="Its sign. The bets and the bonus are in it"
    )

    @property
    def oddballs_per_cue(self) -> int:
        return round(self.trials_per_run * self.oddball_fraction / 2)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        for part in ("distal", "proximal", "iti"):
            if getattr(self, f"{part}_min_s") > getattr(self, f"{part}_max_s"):
                raise ValueError(f"{part}_min_s is above {part}_max_s. Change one of them")
        if self.trials_per_run % 2:
            raise ValueError("trials_per_run must be even, to be shared by two distal cues")
        room = max(self.trials_per_run - self.oddball_free_trials + 1, 0) // 2
        if 2 * self.oddballs_per_cue > room:
            raise ValueError(
                f"{2 * self.oddballs_per_cue} oddballs do not fit apart in a run. Lower "
                "oddball_fraction or oddball_free_trials, or raise trials_per_run"
            )
        if self.fractals < (needed := 2 * self.runs + 4):
            raise ValueError(f"runs = {self.runs} needs {needed} pictures. Raise fractals")
        if self.images is None and self.fractals > generated.COUNT:
            raise ValueError(f"pavctl has {generated.COUNT} fractals. For more, set images")
        if len({name.lower() for name in (*self.juices, "neutral", "water")}) < 4:
            raise ValueError("juices must be two different names, other than neutral and water")
        if self.ring_radius + self.cue_size / 2 > 0.5:
            raise ValueError("cues would leave the screen. Lower ring_radius or cue_size")
        return self


SMOKE = {
    "runs": 1, "trials_per_run": 4, "oddball_fraction": 0,
    "lead_in_s": 2, "lead_out_s": 2, "fixation_s": 0.5,
    "distal_min_s": 1, "distal_max_s": 1, "proximal_min_s": 1, "proximal_max_s": 1,
    "hold_s": 0.4, "swallow_s": 0.6, "iti_min_s": 0.7, "iti_max_s": 0.7,
    "instructions": False, "tasting": "none", "ratings": False, "knowledge_test": False,
}  # fmt: skip

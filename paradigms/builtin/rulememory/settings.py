"""Every number of the experiment. † marks our own choice, where the paper gives none."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings

Seconds = Annotated[float, Field(ge=0.05, le=600)]


class RuleMemory(Settings):
    instructions: bool = Field(True, description="Show the participant's instructions")
    option_size: float = Field(0.17, ge=0.05, le=0.19, description="† In screen heights")

    training_repeats: int = Field(2, ge=1, le=20, description="† Of the 10 questions in a round")
    criterion: float = Field(0.9, ge=0, lt=1, description="A round's accuracy must pass this")
    most_rounds: int = Field(20, ge=1, le=100, description="† Then the operator decides")
    gap_s: Seconds = Field(0.5, description="† The blank between training questions")

    runs: int = Field(6, ge=1, le=40, description="Scanner runs")
    cue_repeats: int = Field(4, ge=1, le=50, description="Of each of the 10 cues in a run")
    tr_s: float = Field(1, ge=0.1, le=10, description="† The scanner's repetition time")
    lead_in_s: Seconds = Field(8, description="Before the first cue")
    deadline_s: Seconds = Field(9, description="For an answer")
    pause_s: Seconds = Field(7, description="The next cue is due at the rounded-up RT plus this")
    after_timeout_s: Seconds = Field(17, description="From a missed cue to the next")
    feedback_s: Seconds = Field(2, description="† The right answer, after an error or a time-out")
    lead_out_s: float = Field(8, ge=0, le=600, description="† After the last trial's pause")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.feedback_s >= self.pause_s:
            raise ValueError("feedback_s must be below pause_s. Change one of them")
        if self.deadline_s + self.feedback_s >= self.after_timeout_s:
            raise ValueError("after_timeout_s must be above deadline_s plus feedback_s. Raise it")
        return self

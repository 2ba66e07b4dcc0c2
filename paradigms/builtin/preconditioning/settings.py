"""Every number of the experiment. † marks our own choice, where the paper gives none."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from labfiles.settings import Settings

Seconds = Annotated[float, Field(ge=0.05, le=60)]
Degrees = Annotated[float, Field(ge=0.05, le=60)]


class Preconditioning(Settings):
    faces: Path | None = Field(None, description="A folder of faces to use instead of stand-ins")
    identities: int = Field(24, ge=12, le=200, description="Faces to rate and choose from")
    instructions: bool = Field(True, description="Show the participant's instructions")
    gap_s: Seconds = Field(0.5, description="† The blank between questions")

    likeability_showings: int = Field(2, ge=1, le=10, description="Ratings of each picture")
    likeability_height_deg: Degrees = Field(11.5, description="Of a face; its width is 7/12 of it")

    association_blocks: int = Field(1, ge=1, le=20, description="The paper's groups had 1 or 4")
    pair_showings: int = Field(12, ge=5, le=100, description="Of each pair in a block")
    repeats_per_block: int = Field(12, ge=0, le=120, description="Extra † images that need a key")
    face_height_deg: Degrees = Field(14.4, description="Of a face in all other phases")
    dot_deg: Degrees = Field(0.25, description="† The blue fixation dot")
    face_s: Seconds = Field(0.25, description="Each face of a pair")
    within_pair_s: Seconds = Field(0.25, description="Between the faces of a pair")
    after_pair_s: Seconds = Field(0.617, description="Between pairs")
    lead_in_s: Seconds = Field(2, description="† The dot alone, before a block")

    reward_blocks: int = Field(2, ge=1, le=20, description="Blocks of conditioning")
    s2_showings: int = Field(16, ge=2, le=100, description="Of each S2 in a block")
    coins: int = Field(13, ge=0, le=100, description="Showings of an S2+ that a coin follows")
    s2_s: Seconds = Field(1, description="The face")
    delay_s: Seconds = Field(1, description="Between the face and the outcome")
    outcome_s: Seconds = Field(1, description="The coin or the white square")
    outcome_deg: Degrees = Field(6, description="† Their size")
    iti_min_s: Seconds = Field(0.5, description="Shortest pause after an outcome")
    iti_max_s: Seconds = Field(2, description="Longest pause after an outcome")

    s1_choices: int = Field(8, ge=2, le=100, multiple_of=2, description="Per S1+ and its S1-")
    s2_choices: int = Field(4, ge=2, le=100, multiple_of=2, description="Per S2+ and its S2-")
    new_view_choices: int = Field(4, ge=2, le=100, multiple_of=2, description="Per new view")
    choice_offset_deg: Degrees = Field(6, description="† From the centre to each face")

    memory_blocks: int = Field(2, ge=1, le=20, description="Blocks of 'was this a pair?'")
    memory_intact: int = Field(4, ge=1, le=20, description="Per pair and block, as it was shown")
    memory_per_new_view: int = Field(1, ge=1, le=20, description="With S1 in each new view")
    memory_repaired: int = Field(1, ge=1, le=20, description="With another pair's S2")

    payout_limit: float = Field(5, ge=0, le=1_000_000, description="For a perfect performance")
    reward_share: float = Field(0.5, ge=0, le=1, description="† Of it; decisions earn the rest")
    currency: str = Field("€", min_length=1, max_length=5, description="Its sign on the screen")

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.coins > self.s2_showings:
            raise ValueError("coins is above s2_showings. Change one of them")
        if self.iti_min_s > self.iti_max_s:
            raise ValueError("iti_min_s is above iti_max_s. Change one of them")
        if self.repeats_per_block > self.pair_showings * 6 // 5:
            raise ValueError(
                f"{self.repeats_per_block} repeats do not fit apart in a block. Lower "
                f"repeats_per_block to {self.pair_showings * 6 // 5}, or raise pair_showings"
            )
        if self.faces is None and self.identities > 24:
            raise ValueError("pavctl has 24 stand-in heads. For more identities, set faces")
        if self.choice_offset_deg < self.face_height_deg * 7 / 24:
            raise ValueError("the two faces of a choice would overlap. Raise choice_offset_deg")
        return self

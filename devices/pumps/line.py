"""A line (pump, syringe and tube) and the rig's limits, as a rig file describes them."""

from dataclasses import replace
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from devices.ports import Framing
from devices.pumps.chain import PumpEmulator
from devices.pumps.families import FAMILIES
from devices.pumps.motor import Motor
from devices.pumps.syringes import find_syringe
from labfiles.settings import Settings

_GUESSED_TUBE_ML = 1.5


class Limits(Settings):
    """The `[limits]` table: what the lab's approved protocol allows."""

    dose_ml: float = Field(2, gt=0, le=20)
    rate_ml_min: float = Field(60, gt=0, le=300)
    spacing_s: float = Field(3, ge=0, le=600)  # from the start of one dose to the next
    total_ml: float = Field(150, gt=0, le=2000)


class Line(Settings):
    """A `[lines.NAME]` table."""

    liquid: str = Field("", max_length=40)  # what plans call it; the line's name if not given
    pump: str
    model: str = Field("", max_length=40, coerce_numbers_to_str=True)  # which one to emulate
    port: str = ""
    address: int = 0
    baud: int | None = Field(None, ge=300, le=921600)
    syringe: str | None = None
    diameter_mm: float | None = Field(None, ge=1, le=50)  # wins over the syringe's
    capacity_ml: float | None = Field(None, gt=0, le=500)
    tubing: str = Field("", max_length=200)
    tubing_ml: float = Field(0, ge=0, le=500)  # 0 if not given
    tap_ml: float | None = Field(None, gt=0)  # from the syringe to a tap, where a refill is checked
    flush_approved: bool = False  # the lab may use a flushed tube for another participant
    mock: bool = False

    @property
    def bore_mm(self) -> float:
        return self.diameter_mm or find_syringe(self.syringe or "")[0]

    @property
    def holds_ml(self) -> float | None:
        return self.capacity_ml or (find_syringe(self.syringe)[1] if self.syringe else None)

    @property
    def tube_ml(self) -> float:
        """What the tube holds. Without `tubing_ml` this is a guess, fit only for the bench."""
        return self.tubing_ml or _GUESSED_TUBE_ML

    @property
    def tube_known(self) -> bool:
        return self.mock or self.tubing_ml > 0

    @property
    def framing(self) -> Framing:
        usual = FAMILIES[self.pump].framing
        return replace(usual, baud=self.baud or usual.baud)

    def emulator(self, motor: Motor) -> PumpEmulator:
        family = FAMILIES[self.pump]
        return family.models.get(self.model, family.emulator)(self.address, motor)

    @field_validator("pump")
    @classmethod
    def _known_family(cls, pump: str) -> str:
        if (family := "-".join(pump.lower().split())) not in FAMILIES:
            raise ValueError(f"use one of: {', '.join(FAMILIES)}")
        return family

    @field_validator("model")
    @classmethod
    def _known_model(cls, model: str, info: ValidationInfo) -> str:
        if not model or not (family := FAMILIES.get(info.data.get("pump", ""))):
            return model
        if not (known := family.find_model(model)):
            raise ValueError(f"leave it out, or use one of: {', '.join(family.models)}")
        return known

    @field_validator("syringe")
    @classmethod
    def _known_syringe(cls, syringe: str | None) -> str | None:
        if syringe is not None:
            find_syringe(syringe)
        return syringe

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not (self.syringe or self.diameter_mm):
            raise ValueError('give syringe (such as "BD 60 ml") or diameter_mm')
        if not (self.port or self.mock):
            raise ValueError("give the pump's port, or mock = true")
        if self.tap_ml and self.tap_ml >= self.tubing_ml:
            raise ValueError("tap_ml must be less than tubing_ml, which is the whole tube")
        if self.address not in (addresses := FAMILIES[self.pump].addresses):
            raise ValueError(f"address must be {addresses[0]} to {addresses[-1]} on this pump")
        return self

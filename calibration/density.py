"""A liquid's density, which turns a balance's grams into millilitres."""

from dataclasses import dataclass

from calibration.line import Operator, ask_number, typed_number
from labfiles.errors import BadInput

AIR_G_ML = 0.0012
WEIGHTS_G_ML = 8.0  # of the steel that balances are adjusted with
ROOM_C = 20.0
LIGHTEST_G_ML, HEAVIEST_G_ML = 0.7, 1.5

# Starting values from nutrition tables. Brands differ by about 1 %.
_TYPICAL_G_ML = {"cranberry": 1.07, "juice": 1.05, "apple": 1.05}


@dataclass(frozen=True)
class Density:
    density_g_ml: float
    temperature_c: float | None = None  # set for water

    def __str__(self) -> str:
        of = "" if self.temperature_c is None else f" (water at {self.temperature_c:g} °C)"
        return f"{self.density_g_ml:.5g} g/ml{of}"


def water(temperature_c: float) -> Density:
    """Air-free pure water, by the formula of Tanaka and others (2001)."""
    if not 0 <= temperature_c <= 40:
        raise BadInput(f"A temperature of {temperature_c:g} is impossible. Give 0 to 40 °C.")
    t = temperature_c
    below_peak = (t - 3.983035) ** 2 * (t + 301.797) / (522528.9 * (t + 69.34881))
    return Density(0.99997495 * (1 - below_peak), t)


def as_typed(density: str | None, temperature: str | None) -> Density | None:
    """What the command line's two options say, if either was given."""
    if density is not None and temperature is not None:
        raise BadInput("Give --density, or for water --temperature, but not both.")
    if temperature is not None:
        return water(typed_number(temperature, "°C", "--temperature"))
    if density is None:
        return None
    g_ml = typed_number(density, "g/ml", "--density")
    if not LIGHTEST_G_ML <= g_ml <= HEAVIEST_G_ML:
        raise BadInput(
            f"--density {density} is impossible for a drink. Give it in g/ml, from "
            f"{LIGHTEST_G_ML} to {HEAVIEST_G_ML}: apple juice is about 1.05."
        )
    return Density(g_ml)


def typical_g_ml(liquid: str) -> float:
    """A guess from the liquid's name."""
    return next((g_ml for word, g_ml in _TYPICAL_G_ML.items() if word in liquid.casefold()), 1.0)


def ask_density(operator: Operator, liquid: str, before: Density | None) -> Density:
    """`before` is what the line's last calibration with this liquid used."""
    if liquid.casefold().split()[-1:] == ["water"] or (before and before.temperature_c is not None):
        usual_c = before.temperature_c if before and before.temperature_c is not None else ROOM_C
        return water(ask_number(operator, "Temperature of the water in °C:", "°C", 0, 40, usual_c))
    usual_g_ml = before.density_g_ml if before else typical_g_ml(liquid)
    question = f"Density of {liquid} in g/ml (water 1.00, apple juice 1.05):"
    return Density(ask_number(operator, question, "g/ml", LIGHTEST_G_ML, HEAVIEST_G_ML, usual_g_ml))


def ml_per_g(density_g_ml: float) -> float:
    """The Z factor. Air buoys the liquid up more than it did the balance's weights."""
    return (1 - AIR_G_ML / WEIGHTS_G_ML) / (density_g_ml - AIR_G_ML)

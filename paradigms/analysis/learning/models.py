"""The equations of the five learning models, for the fit and for simulated participants alike.

A trial has a cue, perhaps a second cue (`then`), and an outcome from 0 to 1. Each parameter is a
number, or an array of them: then one learner runs a whole grid of parameters at once.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

ModelName = Literal["none", "rescorla_wagner", "pearce_hall", "td", "model_based"]
Number = Any  # a float, or a NumPy array
Errors = dict[str, Number]
NONE: ModelName = "none"


class Model:
    """The model that never learns: every cue keeps the value `start`. The others build on it."""

    typical: ClassVar[Mapping[str, float]] = {}
    """Each parameter but `start`, with a usual value. The first is the learning rate."""
    needs_two_cues: ClassVar[bool] = False

    def __init__(self, start: Number, **parameters: Number) -> None:
        self._parameters = {**self.typical, **parameters}
        self._values: dict[str, Number] = defaultdict(lambda: start)

    def value(self, cue: str) -> Number:
        """The outcome that is expected after this cue."""
        return self._values[cue]

    def learn(self, cue: str, then: str | None, outcome: float) -> Errors:
        """Go through one trial. Returns what drove its learning, by name."""
        return {}

    def _move(self, cue: str, step: Number) -> None:
        self._values[cue] = self._values[cue] + step  # never in place: cues share `start`


class RescorlaWagner(Model):
    """Each cue's value moves towards the outcome, by a fixed share of the error."""

    typical = {"alpha": 0.3}

    def learn(self, cue: str, then: str | None, outcome: float) -> Errors:
        errors = {one: outcome - self._values[one] for one in (cue, then or cue)}
        for one, error in errors.items():
            self._move(one, self._parameters["alpha"] * error)
        return {"prediction_error": errors[cue]}


class PearceHall(Model):
    """Learning is scaled by a cue's associability, which starts at 1 and follows its surprises."""

    typical = {"kappa": 0.5, "eta": 0.4}

    def __init__(self, start: Number, **parameters: Number) -> None:
        super().__init__(start, **parameters)
        self._associability: dict[str, Number] = defaultdict(lambda: 1.0)

    def learn(self, cue: str, then: str | None, outcome: float) -> Errors:
        kappa, eta = self._parameters["kappa"], self._parameters["eta"]
        errors = {one: outcome - self._values[one] for one in (cue, then or cue)}
        before = self._associability[cue]
        for one, error in errors.items():
            self._move(one, kappa * self._associability[one] * error)
            self._associability[one] = eta * abs(error) + (1 - eta) * self._associability[one]
        return {"prediction_error": errors[cue], "associability": before}


class TemporalDifference(Model):
    """The first cue learns from the second one's value, and by `lambda` from the outcome."""

    typical = {"alpha": 0.3, "lambda": 0.4}
    needs_two_cues = True

    def learn(self, cue: str, then: str | None, outcome: float) -> Errors:
        alpha, last = self._parameters["alpha"], then or cue
        at_then, at_outcome = self._values[last] - self._values[cue], outcome - self._values[last]
        if then:
            self._move(cue, alpha * (at_then + self._parameters["lambda"] * at_outcome))
        self._move(last, alpha * at_outcome)
        return {"prediction_error": at_outcome} | ({"then_error": at_then} if then else {})


class ModelBased(Model):
    """Learns which cue follows which, and what the last one brings. A value is worked out anew."""

    typical = {"alpha": 0.3, "eta": 0.3}
    needs_two_cues = True

    def __init__(self, start: Number, **parameters: Number) -> None:
        super().__init__(start, **parameters)
        self._leads_to: dict[str, dict[str, Number]] = defaultdict(dict)

    def value(self, cue: str) -> Number:
        """Whatever chance is not yet given to a known successor has the cue's own value."""
        own, chances = self._values[cue], self._leads_to[cue]
        return own + sum(chance * (self._values[one] - own) for one, chance in chances.items())

    def learn(self, cue: str, then: str | None, outcome: float) -> Errors:
        errors = {"prediction_error": outcome - self._values[then or cue]}
        self._move(then or cue, self._parameters["alpha"] * errors["prediction_error"])
        if then:
            chances = self._leads_to[cue]
            errors["state_error"] = 1 - chances.setdefault(then, 0.0)
            for one, chance in chances.items():
                chances[one] = chance + self._parameters["eta"] * ((one == then) - chance)
        return errors


MODELS: dict[str, type[Model]] = {  # the simplest first
    NONE: Model,
    "rescorla_wagner": RescorlaWagner,
    "pearce_hall": PearceHall,
    "td": TemporalDifference,
    "model_based": ModelBased,
}


def learner(name: str, rate: float, start: float) -> Model:
    """One with this learning rate, and usual values for its other parameters."""
    model = MODELS[name]
    return model(start, **dict(zip(model.typical, [rate], strict=False)))

"""A saved fit of the learning models, as a source of modulators.

Only the group's parameters are taken from it. Values and errors are worked out from the tables as
they are now, so a later export, or pairing with the images, cannot put them out of step.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import pandas as pd

from labfiles.bids import read_json
from labfiles.errors import BadInput
from labfiles.settings import check_format
from paradigms.analysis.learning.models import MODELS, NONE
from paradigms.analysis.learning.report import FIT_CHECKSUM, fit_checksum, signals_of
from paradigms.analysis.learning.task import Learning
from paradigms.analysis.learning.trials import Trials
from paradigms.analysis.reading.dataset import Dataset
from paradigms.analysis.reading.participants import exclusions
from paradigms.analysis.results import FORMAT, INDEX, analysis_folder, results_folder

RECEIVED = "received"
SIGNALS = (
    "value", "then_value", "prediction_error", "then_error", "state_error", "associability",
    RECEIVED,
)  # fmt: skip


@dataclass(frozen=True)
class SavedFit:
    response: str
    learning: Learning
    candidates: list[str]
    group: dict[str, dict[str, float]]

    def signal(self, trials: Trials, name: str, notes: list[str]) -> tuple["pd.Series[float]", str]:
        """Each trial's `[MODEL.]SIGNAL`, and in words where it comes from."""
        model, _, signal = name.rpartition(".")
        if signal == RECEIVED:
            return trials.table["outcome"], f"{self.learning.outcome}, as it really came"
        model = model or self._usual_model(name, notes)
        if not self.group.get(model):
            fitted = ", ".join(one for one in self.group if one != NONE)
            raise BadInput(f"The fit has no model {model}.", f"It has: {fitted}.")
        people = trials.people().values()
        found = pd.concat([signals_of(trials, own, model, self.group[model]) for own in people])
        if signal not in found:
            raise BadInput(f"{model} has no {signal}.", f"It has: {', '.join(found.columns)}.")
        values = ", ".join(f"{key} {value:.2f}" for key, value in self.group[model].items())
        return found[signal], f"{model} ({values}), fitted to {self.response}"

    def _usual_model(self, name: str, notes: list[str]) -> str:
        first, *others = self.candidates
        if first == NONE:
            raise BadInput(
                f"The fit to {self.response} found no learning, so it has no best model.",
                f"To use a model even so, name it, as in rescorla_wagner.{name}.",
            )
        note = f"The fit cannot tell {first} from {' or '.join(others)}. {first} is used."
        notes += [note] if others and note not in notes else []
        return first


def is_signal(name: str) -> bool:
    model, _, signal = name.rpartition(".")
    return signal in SIGNALS and model in ("", *MODELS)


def saved_fit(dataset: Dataset, folder: Path | None, wanted: str) -> SavedFit:
    """Find a saved fit: by default the group's, or else that of the people who were picked."""
    usual = [
        place
        for one in (dataset, replace(dataset, session=None))
        for place in (
            analysis_folder(one, "learning") / "group",
            results_folder(one, "learning", None),
        )
    ]
    paths = (place / INDEX for place in ([folder] if folder else usual))
    if not (path := next((one for one in paths if one.is_file()), None)):
        raise BadInput(
            f"{wanted} comes from a fit, and there is none in {folder or usual[0]}.",
            "Run `pavctl analyze learning` first. If you gave it --out, give that as --fit.",
        )
    index = read_json(path)
    check_format(index.get("format"), FORMAT, path)
    try:
        fit = msgspec.convert(index, SavedFit)
    except msgspec.ValidationError:
        fit = None
    if not (fit and fit.candidates) or index.get("task") != dataset.task:
        raise BadInput(
            f"{path} is no fit of learning models to the task {dataset.task}.",
            "Give --fit the folder that `pavctl analyze learning` named.",
        )
    again = "Run `pavctl analyze learning` again."
    if index.get(FIT_CHECKSUM) != fit_checksum(index):
        raise BadInput(f"{path} is damaged or edited: it does not fit its checksum.", again)
    fitted = {one.get("subject") for one in index.get("people", ())}
    if gone := sorted((exclusions(dataset.root).keys() & fitted).difference(dataset.subjects)):
        raise BadInput(f"{path} was fitted with sub-{gone[0]}, who is now excluded.", again)
    return fit

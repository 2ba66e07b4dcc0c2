"""The list of a `trials` visit, written anew from what pavctl read in it.

The lab's own file is never copied: it may hold other sheets, comments, paths and its author's name.
"""

from collections.abc import Collection

from controller.bus.messages.lifecycle import Header
from controller.export.source import Source
from controller.export.tsv import Row, to_tsv
from controller.visit.opening.stored_inputs import stored_inputs
from labfiles.layout import MEDIA
from paradigms.builtin.trials.media import list_of
from paradigms.builtin.trials.settings import Trials
from paradigms.builtin.trials.sheet import ListedTrial, Medium, read_list
from paradigms.plan.files import PlanFiles

_SUFFIXES = {"picture": "png", "sound": "wav"}


def has_list(header: Header) -> bool:
    """Whether the visit has a list that may be shared.

    Only of `trials` is it known that each column of its list is in the events tables anyway.
    """
    return header.paradigm == "trials" and bool((header.settings or {}).get("trials"))


def clean_list(source: Source, header: Header, shared: Collection[str]) -> bytes:
    """The list for a folder in `code/`. It names its media among the `shared` files."""

    def cell(medium: Medium) -> str:
        if medium.kind not in _SUFFIXES:
            return medium.name
        file = f"{medium.name}.{_SUFFIXES[medium.kind]}"
        own = f"{MEDIA}/{source.visit.name}/{file}"
        return f"../../{own}" if own in shared else f"../../{MEDIA}/{file}"

    def row(trial: ListedTrial) -> Row:
        dose, stimulus = trial.dose, trial.stimulus
        usual = stimulus and stimulus.name == settings.stimulator
        return {
            "run": trial.run,
            "trial_type": trial.event,
            "cue": cell(trial.cue),
            "cue_s": trial.cue_s,
            "trace_s": trial.trace_s,
            "outcome_s": trial.outcome_s,
            "iti_s": trial.iti_s,
            "rating": trial.question,
            "liquid": dose.liquid if dose else None,
            "volume_ml": dose.volume_ml if dose else None,
            "sound": cell(trial.sound) if trial.sound else None,
            "stimulus": 1 if usual else stimulus.name if stimulus else None,
            "pulses": stimulus.pulses if stimulus else None,
            # As plain text, since a list's "no" counts as false and would be left empty.
            **{
                name: str(one) if isinstance(one, str) else one
                for name, one in trial.columns.items()
            },
        }

    settings = Trials.model_validate(header.settings, strict=False)
    with PlanFiles(contents=stored_inputs(source.folder, source)).applied():
        trials = read_list(list_of(settings, header.subject or "", header.session), settings)
    return to_tsv([row(trial) for trial in trials])

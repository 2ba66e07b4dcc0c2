"""All that the participant reads, what the tables' columns mean, and the report's methods."""

from paradigms.builtin.threat.settings import Threat
from paradigms.wording.phrases import Texts

TEXTS = Texts("threat")
TASK = TEXTS.add(
    "task",
    "You will see two pictures. Sometimes {us} may follow.\n\n"
    "While a picture is shown, press one button to say how much you expect that: "
    "from 1 (surely not) to {steps} (surely).",
)
US = {
    "noise": TEXTS.add("noise", "a loud noise"),
    "stimulator": TEXTS.add("stimulus", "an unpleasant stimulus"),
}
LOW = TEXTS.add("surely_not", "surely not")
HIGH = TEXTS.add("surely", "surely")

EXTINCTION_BRIEF = "Fit the {gear} as on day 1. No US comes today: do not tell the participant."
GEAR = {"noise": "headphones", "stimulator": "stimulator"}

COLUMNS = {
    "role": "csplus: the cue that the US follows on day 1; csminus: the one that it never follows",
    "cue": "The picture",
    "reinforced": "1 if the plan had the US follow. The US's own row tells whether it came",
    "rating": "Expectancy of the US, from 1 (surely not) upward; n/a if none came during the cue",
    "response_time": "Seconds from the cue to the press",
}


def methods(s: Threat) -> str:
    us = (
        (f"a sound ({s.sound.name})" if s.sound else f"{s.noise_s:g} s of white noise")
        if s.us == "noise"
        else f"{s.pulses} pulse{'s' * (s.pulses > 1)} of a stimulator ({s.stimulator})"
    )
    return (
        f"A day of differential threat conditioning had {s.runs} run{'s' * (s.runs > 1)}, with "
        f"{s.trials_per_cue} trials of each of two pictures. During a picture ({s.cue_s:g} s), the "
        f"expectancy of the US was rated from 1 to {s.rating_steps}. In acquisition (session 1), "
        f"the US, {us}, began as the CS+ ended in {s.reinforced_trials} of its trials in a run. "
        f"In extinction (session 2) it never came. Pictures were {s.outcome_s + s.iti_min_s:g} to "
        f"{s.outcome_s + s.iti_max_s:g} s apart."
    )

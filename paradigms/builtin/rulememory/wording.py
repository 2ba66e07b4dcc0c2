"""What the participant reads, and what the tables' columns mean."""

from paradigms.builtin.rulememory.design import TASKS
from paradigms.builtin.rulememory.settings import RuleMemory
from paradigms.wording.phrases import Texts

TEXTS = Texts("rulememory")
TRAINING = TEXTS.add(
    "training",
    "You will learn two sequences of five items, A and B.\n\n"
    "Study them for as long as you like. Then answer questions about their order "
    "with buttons 1 to 6. This repeats until you know both well.",
)
FIRST = TEXTS.add("first", "Sequence {sequence}: what comes first?")
NEXT = TEXTS.add("next", "Sequence {sequence}: what comes next?")
AGAIN = TEXTS.add(
    "again", "You had {right} of {asked} right.\nPlease study the sequences once more."
)
PASSED = TEXTS.add("passed", "You had {right} of {asked} right.\nThe training is over.")
TEST = TEXTS.add(
    "test",
    "In the scanner you will see a cue such as A4, which asks for the fourth item of "
    "sequence A.\n\nPress that item's button as quickly and accurately as you can. "
    "You have {deadline_s:g} seconds.",
)
WRONG = TEXTS.add("wrong", "Wrong")
TOO_SLOW = TEXTS.add("too_slow", "Too slow")
SEQUENCES = {name: TEXTS.add(f"sequence_{name.lower()}", name) for name in "AB"}
_CUE = TEXTS.add("cue", "{sequence}{position}")
ITEMS = {task: TEXTS.add(task, task) for task in TASKS}

TRAINED = "Training is passed, with {accuracy:.0%} in round {rounds}. Set up the scanner."
UNTRAINED = (
    "Training was NOT passed: {accuracy:.0%} in round {rounds}, the last allowed. "
    "Go on only if this participant is to be scanned all the same."
)

COLUMNS = {
    "run": "The scanner run, from 1",
    "round": "The round of training, from 1",
    "cue": "The sequence and the position asked for, such as A4",
    "sequence": "A or B",
    "position": "In the sequence, from 1 to 5",
    "item": "The task at that position",
    "correct_key": "The button of that task, from 1 to 6",
    "response": "The task chosen; n/a after a time-out",
    "response_key": "The button pressed; n/a after a time-out",
    "correct": "1 for a right answer; 0 for a wrong one or a time-out",
    "passed": "1 if this round's accuracy passed the criterion",
}


def cue_text(cue: str) -> str:
    """A cue such as A4, as the participant reads it."""
    return _CUE(sequence=SEQUENCES[cue[0]](), position=cue[1])


def methods(settings: RuleMemory) -> str:
    return (
        "The design followed Yang and Jiang (2025). Training was on two sequences of the same "
        f"five tasks. Its criterion was over {settings.criterion:.0%} in a round, and it ended "
        f"after round {settings.most_rounds} at the latest. In "
        f"{settings.runs} runs of {10 * settings.cue_repeats} trials, a cue then asked for the "
        f"task at one position of one sequence, to be picked from six within "
        f"{settings.deadline_s:g} s. The next cue came after the response time, rounded up to "
        f"whole seconds, plus {settings.pause_s:g} s, or {settings.after_timeout_s:g} s after a "
        "missed cue. Only errors and time-outs had feedback."
    )

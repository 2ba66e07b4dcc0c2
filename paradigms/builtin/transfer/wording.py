"""All that the participant reads, what the tables' columns mean, and the report's methods."""

from paradigms.builtin.transfer.settings import Transfer
from paradigms.wording.phrases import Texts

TEXTS = Texts("transfer")
PRESSING = TEXTS.add(
    "pressing",
    "Buttons 1 and 2 each earn a juice of their own.\n\n"
    "When a square lights up, press its button until the juice comes. Remember which gives which.",
)
WATCHING = TEXTS.add(
    "watching",
    "Now you need not press. Watch the pictures, and learn what follows each.\n\n"
    "Keep any juice in your mouth until you see the prompt to swallow.",
)
TEST = TEXTS.add(
    "test",
    "While both squares are lit, press either button as often as you like.\n\n"
    "No juice comes during this scan.",
)
LIKING = TEXTS.add("liking", "How much would you like some {liquid} now?")
DRINK = TEXTS.add("drink", "Please drink {liquid} until you do not want any more.")
LOW = TEXTS.add("not_at_all", "not at all")
HIGH = TEXTS.add("very_much", "very much")
NOTHING = TEXTS.add("nothing", "nothing")
SWALLOW = TEXTS.add("swallow", "Swallow")

BRIEF = "Have plenty of {liquid} at hand. The participant drinks it when the screen says so."

COLUMNS = {
    "role": "valued or devalued: the juice that the button, cue or rating stands for, by what "
    "becomes of it; nothing: the cue that brings none",
    "liquid": "That juice",
    "key": "The button that was lit",
    "cost": "The presses that the dose cost",
    "presses": "The presses that were made",
    "reinforced": "1 if the trial gave juice",
    "moment": "before or after drinking to satiety",
    "rating": "The wish for the juice, from 1 (not at all) to 7",
    "response_time": "Seconds from the question to the final button press",
    "same": "Presses during the cue, of the button that earned the cue's juice",
    "different": "Presses during the cue, of the button that earned the other juice",
    "cue_valued": "Presses during the cue, for the juice that is still valued",
    "cue_devalued": "Presses during the cue, for the devalued juice",
    "baseline_valued": "Presses before the cue, for the juice that is still valued",
    "baseline_devalued": "Presses before the cue, for the devalued juice",
}


def methods(s: Transfer) -> str:
    return (
        f"In a Pavlovian-instrumental transfer task, two buttons earned {s.volume_ml:g} ml of "
        f"{s.juices[0]} or {s.juices[1]} for 1 to {s.most_presses} presses "
        f"({s.trials_per_button} trials each). Three pictures ({s.cue_s:g} s, {s.trials_per_cue} "
        "trials each) were then followed by one juice, the other, or nothing. The participant was "
        "asked to drink one juice to satiety. In the test, without juice, presses were counted "
        f"for {s.baseline_s:g} s before and {s.cue_s:g} s during each picture "
        f"({s.tests_per_cue} trials each)."
    )

"""All that the participant reads, what the tables' columns mean, and the report's methods."""

from paradigms.builtin.sequential.design import JUICE
from paradigms.builtin.sequential.settings import Sequential
from paradigms.wording.phrases import Texts

TEXTS = Texts("sequential")
TASK = TEXTS.add(
    "task",
    "In every trial you will see one picture, then another, and then get a little liquid. "
    "Both pictures tell you something about which liquid is coming.\n\n"
    "Keep the liquid in your mouth until you see 'Swallow', and lie as still as you can. "
    "You need not press anything during a scan.\n\nScans to come: {runs}",
)
TASK_WITH_RATINGS = TEXTS.add(
    "task_with_ratings",
    "In every trial you will see one picture, then another, and then get a little liquid. "
    "After the first picture, rate quickly which liquid you expect, and confirm.\n\n"
    "Keep the liquid in your mouth until you see 'Swallow', and lie as still as you can."
    "\n\nScans to come: {runs}",
    only_with=["expectancy"],
)
REVALUATION = TEXTS.add(
    "revaluation",
    "Now you will see just one picture in each trial, and then get a little liquid. "
    "Notice which liquid each picture brings.",
    only_with=["revaluation"],
)
PROBE = TEXTS.add(
    "probe",
    "Next you will see pictures from earlier. If a trial began with that picture now, which "
    "liquid would you expect? Rate quickly, and confirm. No liquid comes in this part.",
    only_with=["revaluation"],
)
EXPECT = TEXTS.add("expect", "Which liquid do you expect?", only_with=["expectancy", "revaluation"])
SCALES = TEXTS.add(
    "scales",
    "You will answer some questions on a scale.\n\n"
    "Button 1 moves the marker left, and button 2 moves it right. Button 3 confirms your answer.",
)
SCALES_TWO_BUTTONS = TEXTS.add(
    "scales_two_buttons",
    "You will answer some questions on a scale.\n\n"
    "Button 1 moves the marker to the right, and from the end back to the start. "
    "Button 2 confirms your answer.",
)
PICTURES = TEXTS.add(
    "pictures",
    "Please tell us how much you like each picture right now. No answer is right or wrong.",
)
TEST = TEXTS.add(
    "test",
    "One last task. A picture appears at the bottom. Which of the two above it usually came "
    "after it? If that changed, answer for the last scan.\n\n"
    "Button 1 chooses left, and button 2 right. Then bet on your answer: you win the bet if you "
    "are right, and lose it if not. You can earn up to {limit}.",
)
TEST_AFTER_REVALUATION = TEXTS.add(
    "test_after_revaluation",
    TEST.english.replace("for the last scan", "for how it was last"),
    only_with=["revaluation"],
)
SWALLOW = TEXTS.add("swallow", "Swallow")
TASTE = TEXTS.add("taste", "Please taste the {liquid}.")
LIKE_LIQUID = TEXTS.add("like_liquid", "How much do you like the {liquid}?")
LIKE_PICTURE = TEXTS.add("like_picture", "How much do you like this picture?")
PREFER = TEXTS.add("prefer", "Which one would you rather have?")
HUNGER = TEXTS.add("hunger", "How hungry are you?")
THIRST = TEXTS.add("thirst", "How thirsty are you?")
BET = TEXTS.add("bet", "How much do you bet on your answer?")
BONUS = TEXTS.add("bonus", "Thank you!\n\nYour bonus is {bonus}.")
WATER = "water"  # what the participant calls the neutral liquid
LIKING = (TEXTS.add("dislike", "strong dislike"), TEXTS.add("like", "strong like"))
AMOUNT = (TEXTS.add("not_at_all", "not at all"), TEXTS.add("extremely", "extremely"))

COLUMNS = {
    "role": "The picture's part: D1, D2... are distal cues, X and Y proximal, S and T oddballs",
    "location": "The cue's place on the ring, clockwise from 0 at the top",
    "outcome": "In events, the liquid that the trial delivers. In ratings, the liquid that "
    "the cue stands for (X and Y: in the latest run done); n/a if its run was not done",
    "oddball": "1 if an oddball replaced the proximal cue and reversed the outcome",
    "item": "What was rated",
    "rating": "The tick chosen, from dislike or 'not at all' (negative) upward",
    "expectancy": "The liquid expected: from neutral (negative) to juice; n/a if not given in time",
    "led_to": "The liquid that the probed cue led to in its run",
    "implied": "The liquid that its proximal cue brings now",
    "start": "The tick at which the marker started",
    "chosen": "1 for the juice that was kept",
    "response_time": "Seconds from the question to the final button press",
    "question": "outcome: which liquid followed the probe; successor: which cue followed it",
    "left": "The target on the left",
    "right": "The target on the right",
    "response": "The target chosen",
    "correct": "1 if the target chosen was the right one",
    "bet_usd": "The bet on the answer, in dollars",
    "bonus_usd": "Won less lost bets so far, kept within the bonus's limits, in dollars",
    "bet": "The bet on the answer, where the currency is not the dollar",
    "payout": "Won less lost bets so far, kept within the bonus's limits, in that currency",
    "currency": "Its sign",
}


def liquid_names(s: Sequential) -> tuple[str, ...]:
    return (*(s.juices if s.tasting != "none" else ()), JUICE, WATER)


def methods(s: Sequential) -> str:
    return (
        f"The sequential conditioning task (after Pauli et al. 2019) had {s.runs} "
        f"run{'s' * (s.runs > 1)} of {s.trials_per_run} trials. After {s.fixation_s:g} s of "
        f"fixation, a distal cue ({_span(s.distal_min_s, s.distal_max_s)}) and a proximal cue "
        f"({_span(s.proximal_min_s, s.proximal_max_s)}) appeared at two of {s.places} places, and "
        f"{s.volume_ml:g} ml of juice or neutral liquid was pumped at {s.rate_ml_min:g} ml/min "
        f"while the proximal cue stayed on. A prompt to swallow came {s.hold_s:g} s later, then a "
        f"blank of {_span(s.iti_min_s, s.iti_max_s)}."
        + (
            f" In {2 * s.oddballs_per_cue} trials of a run, an oddball replaced the proximal cue "
            "and reversed the outcome."
        )
        * (s.oddballs_per_cue > 0)
        + " Each run had two new distal cues, and the proximal cues swapped outcomes between runs."
        * (s.runs > 1)
        + (
            " In addition to the published task, people had "
            f"{s.expectancy_s:g} s after each distal cue to rate which liquid they expected."
        )
        * s.expectancy
        + (
            " In addition to the published task, each proximal cue was finally shown alone "
            f"{s.revaluations_per_cue} times with its outcome swapped, and people then rated "
            "which liquid they expected after each distal cue, without getting any."
        )
        * s.revaluation
    )


def _span(low_s: float, high_s: float) -> str:
    return f"{low_s:g} s" if low_s == high_s else f"{low_s:g} to {high_s:g} s"

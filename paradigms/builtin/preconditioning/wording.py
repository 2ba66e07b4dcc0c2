"""What the participant reads, and what the tables' columns mean."""

from paradigms.builtin.preconditioning.settings import Preconditioning
from paradigms.wording.phrases import Texts

TEXTS = Texts("preconditioning")
LIKEABILITY = TEXTS.add(
    "likeability",
    "You will see faces, one at a time.\n\n"
    "With the mouse, click anywhere on the line below each to say how much you like it.",
)
ANCHORS = (
    TEXTS.add("dislike", "I don't like it"),
    TEXTS.add("neutral", "Neutral"),
    TEXTS.add("like", "I really like it"),
)
ASSOCIATION = TEXTS.add(
    "association",
    "Faces will now follow each other quickly. Keep your eyes on the blue dot.\n\n"
    "Press button 1 at once whenever the very same picture comes twice in a row.",
)
REWARD = TEXTS.add(
    "reward",
    "Each face will be followed by a coin or a white square.\n\n"
    "Press button 1 for the coin, and button 2 for the square. Right answers earn real money. "
    "You may notice that faces predict what follows.",
)
DECISION = TEXTS.add(
    "decision",
    "You will see two faces at a time. Choose the one that is more likely to win: "
    "button 1 for the left, button 2 for the right.\n\n"
    "You will not be told the result, but good choices earn real money.",
)
CHOOSE = TEXTS.add("choose", "Which face is likely to win {currency}1?")
SIDES = TEXTS.add("sides", "1: left        2: right")
MEMORY = TEXTS.add(
    "memory",
    "In the fast stream of faces, some always came in pairs.\n\n"
    "You will see two faces, one after the other. Say whether they were such a pair.",
)
WAS_PAIR = TEXTS.add("was_pair", "Were these two a pair?\n\n1: yes        2: no")
BREAK = TEXTS.add("break", "Take a short break.\nBlock {block} of {blocks} comes next.")
PAYOUT = TEXTS.add("payout", "That was all. Thank you.\n\nYou have earned {amount}.")

PAY = "The participant has earned {amount}."
STAND_INS = "This protocol shows stand-in heads, not real faces. For a study, set faces."

COLUMNS = {
    "item": "IDENTITY_VIEW. An identity called standinNN is a generated stand-in head",
    "identity": "Whose face it is",
    "view": "Degrees by which the head is turned: 0, 30 or 330",
    "rating": "Likeability, from -1 to 1",
    "role": "s1, s2 or new_view; n/a for a face that was not kept",
    "pair": "From 1 to 6. In a decision, the rewarded one of the two rivals",
    "sign": "plus if the pair's S2 is rewarded, or else minus",
    "s1": "The pair's first face",
    "s2": "The pair's second face",
    "s1_view": "The view in which the pair's S1 was learned",
    "repeated": "The face that came twice in a row, s1 or s2; n/a for neither",
    "outcome": "coin or square",
    "response_key": "The button pressed; n/a for none",
    "correct": "1 for the right key, a one-back hit or correct rejection, or a choice of plus_face",
    "kind": "Of a decision: s1, s2 or new_view. Of a memory probe: intact, new_view or repaired",
    "plus_face": "The face that is rewarded, or was paired with one that is",
    "minus_face": "Its rival",
    "plus_side": "left or right",
    "chose_plus": "1 if plus_face was chosen",
    "first": "The face shown first",
    "second": "The face shown second",
    "said_pair": "1 if the two were called a pair",
    "reward_accuracy": "The share of outcomes answered with the right button",
    "decision_accuracy": "The share of decisions for plus_face",
    "payout": "The money earned",
    "currency": "Its sign",
}


def methods(settings: Preconditioning) -> str:
    faces = "faces" if settings.faces else "generated stand-in heads"
    decisions = 3 * (settings.s1_choices + settings.s2_choices + 2 * settings.new_view_choices)
    return (
        f"The design followed Liashenko et al. (2020). Of {settings.identities} {faces}, equal in "
        "mean luminance, the 12 that the participant rated most neutral formed six pairs, S1 then "
        f"S2. Each pair was shown {settings.pair_showings * settings.association_blocks} times "
        f"during a one-back task, for {1000 * settings.face_s:g} ms a face. Each S2 was then shown "
        f"{settings.s2_showings * settings.reward_blocks} times, and three of them were followed "
        f"by a coin in {settings.coins} of {settings.s2_showings} trials. Last came {decisions} "
        "choices between rewarded and unrewarded S2, their S1, and new views of those, a test of "
        "memory for the pairs, and a second rating."
    )

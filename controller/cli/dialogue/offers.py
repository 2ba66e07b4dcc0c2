"""Any offer of the table of actions, as questions in a terminal."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

from msgspec.structs import replace

from controller.bus.messages.findings import Check
from controller.cli.prompts import Ended, Prompter
from controller.visit.actions.base import Action, Field, Offer
from controller.visit.actions.lines import LineAction
from controller.visit.open_visit import OpenVisit
from labfiles.errors import BadInput, ExplainedError

# Leads through an action with questions of its own. It gets the finding to put right, if any.
Guide = Callable[[Any, Check | None], object]


def by_word(offers: Iterable[Offer]) -> dict[str, list[Offer]]:
    found: dict[str, list[Offer]] = {}
    for offer in offers:
        if offer.word:
            found.setdefault(offer.word, []).append(offer)
    return found


class OfferPrompts:
    def __init__(self, opened: OpenVisit, prompter: Prompter, guides: Mapping[type, Guide]) -> None:
        self._opened, self._prompter, self.guides = opened, prompter, guides

    def tolerate(self, work: Callable[[], object]) -> None:
        """Show a refusal, and go on."""
        try:
            work()
        except Ended:
            raise
        except ExplainedError as refusal:
            self._prompter.say(str(refusal), "yellow")

    def take_one_of(self, offers: Sequence[Offer], finding: Check | None = None) -> None:
        """Ask which of the offers that share a word is meant, and take it."""
        first = cast(Action, offers[0].action)
        alone = len(offers) == 1 and (type(first) in self.guides or not offers[0].about)
        if isinstance(first, LineAction) and not finding:
            named = {offer.about.lower(): offer for offer in offers}
            self.take(named[self._prompter.choose(first.which, list(named), None)])
        elif offer := offers[0] if alone or finding else self._pick(first.which, offers):
            self.take(offer, finding)

    def take(self, offer: Offer, finding: Check | None = None) -> None:
        if guide := self.guides.get(type(offer.action)):
            guide(offer.action, finding)
            return
        if offer.effect:
            self._prompter.say(offer.effect)
        while (typed := self._fill_in(offer.fields)) is not None:
            query = offer.query and offer.query.replace("{level}", typed.get("level", ""))
            if query and offer.quiet and self._prompter.choose(query, ("yes", "no"), "no") == "no":
                return
            try:
                if result := cast(Action, replace(offer.action, **typed)).carry_out(self._opened):
                    self._prompter.say(result)
                return
            except BadInput as error:
                if not typed:
                    raise
                self._prompter.say(str(error))

    def _fill_in(self, fields: Iterable[Field]) -> dict[str, str] | None:
        """The typed value of each field. None if the operator thought better of it."""
        typed, prompter = {}, self._prompter
        for field in fields:
            ask = prompter.ask_digits if field.numeric else prompter.ask
            typed[field.name] = ask(
                f"{field.label}? [Enter: {'back' if field.required else 'none'}]"
            )
            if field.required and not typed[field.name]:
                return None
        return typed

    def _pick(self, question: str, offers: Sequence[Offer]) -> Offer | None:
        """Have the operator pick an offer from a numbered list. Enter picks nothing."""
        numbered = {str(number): offer for number, offer in enumerate(offers, 1)}
        self._prompter.say("\n".join(f"{n:>3}  {offer.about}" for n, offer in numbered.items()))
        answers = {offer.about: offer for offer in offers} | numbered
        while answer := self._prompter.ask_digits(f"{question} [Enter: none]"):
            if answer in answers:
                return answers[answer]
            self._prompter.say(f"Answer with a number from 1 to {len(offers)}.")
        return None

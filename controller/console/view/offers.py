"""The table's offers, sorted into their places on the page."""

from collections.abc import Iterable

from msgspec import Struct

from controller.visit.actions.base import Command, Offer


class Decision(Struct):
    """Offers that the page shows only once they are asked for, with what they would do."""

    key: str
    opener: str
    title: str
    effect: str
    offers: list[Offer]


class OfferRow(Struct):
    title: str
    offers: list[Offer]


def of_kind(offers: Iterable[Offer], *kinds: type[Command], **arguments: object) -> list[Offer]:
    """The offers of these actions that have these arguments."""
    return [
        offer
        for offer in offers
        if isinstance(offer.action, kinds)
        and all(getattr(offer.action, name) == value for name, value in arguments.items())
    ]

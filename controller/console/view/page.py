"""The whole view. The page's type check reads its schema, which this module prints."""

from typing import Self

import msgspec
from msgspec import Struct

from controller.console.options import Options
from controller.console.view.lobby import LobbyView
from controller.console.view.visit import VisitView
from controller.visit.actions.base import Offer

FORMAT = 1


class TrainingView(Struct):
    room: list[Offer]
    faults: list[Offer]
    speeds: list[Offer]


class View(Struct, omit_defaults=True):
    format: int
    state: str
    headline: str  # what the state means for the operator, in one line
    busy: str  # the command that is being carried out
    rig: str
    simulated: bool
    typed_keys: list[str]  # that a keyboard-type box may type into the page
    lobby: LobbyView | None = None
    visit: VisitView | None = None
    training: TrainingView | None = None

    @classmethod
    def of(cls, options: Options, busy: str = "") -> Self:
        """The part that the lobby and a visit share."""
        rig = options.rig
        simulated = options.training or bool(rig and rig.simulated)
        keys = sorted(rig.typed_keys) if rig else []
        return cls(FORMAT, "", "", busy, rig.name if rig else "", simulated, keys)

    def encoded(self) -> msgspec.Raw:
        return msgspec.Raw(msgspec.json.encode(self))


if __name__ == "__main__":
    schema = msgspec.json.schema(View)
    print(msgspec.json.encode(schema["$defs"].pop("View") | {"$defs": schema["$defs"]}).decode())

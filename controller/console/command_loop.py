"""The controller's side of the console: it carries commands out, and publishes what is true."""

import functools
from typing import Any, Protocol

import msgspec

from controller.console.background import explain
from controller.console.commands import AnyCommand
from controller.console.controls import Controls
from controller.console.frames import Order, Reply, Update
from controller.console.lobby import Lobby
from controller.console.options import Options
from controller.console.web.link import ServerLink
from devices.clock import Clock, RealClock, sleep, wait_for

VIEW_FORMAT = 1
_POLL_S = 0.02
_VIEW_S = 0.1
_EXPIRY_S = 3.0  # a command that was held up for longer may no longer be meant


class Place(Protocol):
    """The lobby, or an open visit."""

    clock: Clock

    @property
    def speed(self) -> float:
        """Of its clock, against real time."""

    @property
    def done(self) -> bool: ...
    def enter(self) -> None: ...
    def doing(self, command: AnyCommand) -> str: ...
    def carry_out(self, command: AnyCommand) -> str | None: ...
    def stop(self) -> None: ...
    def update(self, common: dict[str, Any]) -> Update: ...
    def leave(self) -> None: ...


class CommandLoop:
    """Slow commands run on the main task, one at a time. Another task hears STOP meanwhile."""

    def __init__(self, link: ServerLink, options: Options) -> None:
        self._link, self._options, self._real_time = link, options, RealClock().now
        self._place: Place | None = None
        self._job: Order | None = None
        self._busy = ""
        self._quitting = False
        self._published_at = 0.0

    def serve(self, lobby: Lobby) -> Controls | None:
        """Until `quit`. Returns the visit that was open then, closed by now."""
        while True:
            self._attend(lobby, "Checking the rig", "Opening the visit")
            if self._quitting or not lobby.chosen:
                return None
            controls = Controls(lobby.chosen, self._options)
            self._attend(controls, "Starting the devices", "Closing the visit")
            if self._quitting:
                return controls
            lobby = Lobby(self._options, controls.parting, controls.to_export)

    def quit(self, reason: str) -> None:
        """From a signal handler. It is STOP too, if anything is going on."""
        self._quitting = True
        if isinstance(place := self._place, Controls) and (
            self._job or place.opened.history.current
        ):
            place.opened.panic(reason)

    def _attend(self, place: Place, entering: str, leaving: str) -> None:
        clock, self._place, self._busy = place.clock, place, entering
        self._news = clock.signal()
        clock.spawn(functools.partial(self._listen, place), "console")
        try:
            place.enter()
            while True:
                self._job, self._busy = None, ""
                wait_for(clock, self._news, lambda: self._job or place.done or self._quitting)
                if place.done or self._quitting or not self._job:
                    break
                # Not on a thread of its own: a worker dies with the thread that started it.
                self._carry_out(place, self._job)
        finally:
            self._job, self._busy = None, leaving
            place.leave()
            self._place = None
            sleep(clock, 2 * _POLL_S)  # for its tasks to see that, and end

    def _listen(self, place: Place) -> None:
        while self._place is place:
            if self._link.stop_pressed():
                place.clock.spawn(place.stop, "stop")
            elif order := self._link.next_order():
                self._admit(place, order)
            if self._real_time() >= self._published_at + _VIEW_S:
                self._publish(place)
            if place.done or self._quitting:
                self._news.notify()
            # In short steps of any clock, so that a change of speed takes hold at once.
            sleep(place.clock, min(_POLL_S * place.speed, 0.25))

    def _admit(self, place: Place, order: Order) -> None:
        if self._real_time() > order.t + _EXPIRY_S:
            self._link.reply(Reply(order.number, "That was held up, and was not done. Try again."))
        elif self._busy and (order.command.doing or not self._job):
            doing = self._job.command.doing if self._job else self._busy
            self._link.reply(Reply(order.number, f"{doing}. Wait for that to end."))
        elif order.command.doing:
            self._job, self._busy = order, place.doing(order.command)
            self._news.notify()
        else:
            place.clock.spawn(functools.partial(self._carry_out, place, order), "command")

    def _carry_out(self, place: Place, order: Order) -> None:
        reply = Reply(order.number, "The visit was closed first.")
        try:
            reply = Reply(order.number, message=place.carry_out(order.command))
        except Exception as error:  # no command's failure may end a visit
            reply = Reply(order.number, explain(error))
        finally:
            if order is self._job:
                self._busy = ""
            self._publish(place)  # first, so that a page never shows an answer on an old view
            self._link.reply(reply)

    def _publish(self, place: Place) -> None:
        self._published_at = self._real_time()
        rig = self._options.rig
        common = {
            "format": VIEW_FORMAT,
            "busy": self._busy,
            "rig": rig.name if rig else "",
            "simulated": self._options.training or bool(rig and rig.simulated),
            "typed_keys": sorted(rig.typed_keys) if rig else [],
        }
        try:
            self._link.publish(place.update(common))
        except Exception as error:  # a fault in a view must not end the task that hears STOP
            view = common | {"state": "NO VIEW", "headline": explain(error), "busy": ""}
            self._link.publish(Update(msgspec.Raw(msgspec.json.encode(view))))

"""The controller's side of the console: it carries commands out, and publishes what is true."""

import functools
from typing import Protocol

import msgspec
from msgspec.structs import replace

from controller.console.background import explain
from controller.console.commands import ANY_COMMAND
from controller.console.controls import Controls
from controller.console.frames import Order, Reply, Update
from controller.console.lobby import Lobby, Question
from controller.console.options import Options
from controller.console.view.page import View
from controller.console.web.link import ServerLink
from controller.visit.actions.base import Command
from devices.clock import Clock, RealClock, sleep, wait_for

_POLL_S = 0.02
_VIEW_S = 0.1
_commands: msgspec.json.Decoder[Command] = msgspec.json.Decoder(ANY_COMMAND)
_EXPIRY_S = 3.0  # a command that was held up for longer may no longer be meant


class Page(Protocol):
    """The lobby, or an open visit."""

    clock: Clock

    @property
    def speed(self) -> float:
        """How many times faster than real time the page's clock runs."""

    @property
    def done(self) -> bool: ...
    def enter(self) -> None: ...
    def doing(self, command: Command) -> str: ...
    def carry_out(self, command: Command) -> str | None: ...
    def stop(self) -> None: ...
    def update(self, common: View) -> Update: ...
    def leave(self) -> None: ...


class CommandLoop:
    """Slow commands run on the main task, one at a time. Another task hears STOP meanwhile."""

    def __init__(self, link: ServerLink, options: Options) -> None:
        self._link, self._options, self._real_time = link, options, RealClock().now
        self._page: Page | None = None
        self._job: tuple[int, Command] | None = None  # with its order's number
        self._busy = ""
        self._quitting = False
        self._published_at = 0.0

    def serve(self, lobby: Lobby) -> Controls | None:
        """Carry out commands until `quit`. Returns the visit that was open then, closed by now."""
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
        """End the loop, with STOP if anything is going on. A signal handler may call this."""
        self._quitting = True
        if isinstance(page := self._page, Controls) and (self._job or page.opened.history.current):
            page.opened.panic(reason)

    def _attend(self, page: Page, entering: str, leaving: str) -> None:
        clock, self._page, self._busy = page.clock, page, entering
        self._news = clock.signal()
        clock.spawn(functools.partial(self._listen, page), "console")
        try:
            page.enter()
            while True:
                self._job, self._busy = None, ""
                wait_for(clock, self._news, lambda: self._job or page.done or self._quitting)
                if page.done or self._quitting or not self._job:
                    break
                # Not on a thread of its own: a worker dies with the thread that started it.
                self._carry_out(page, *self._job)
        finally:
            self._job, self._busy = None, leaving
            page.leave()
            self._page = None
            sleep(clock, 2 * _POLL_S)  # for its tasks to see that, and end

    def _listen(self, page: Page) -> None:
        while self._page is page:
            if self._link.stop_pressed():
                page.clock.spawn(page.stop, "stop")
            elif order := self._link.next_order():
                self._admit(page, order)
            if self._real_time() >= self._published_at + _VIEW_S:
                self._publish(page)
            if page.done or self._quitting:
                self._news.notify()
            # In short steps of any clock, so that a change of speed takes hold at once.
            sleep(page.clock, min(_POLL_S * page.speed, 0.25))

    def _admit(self, page: Page, order: Order) -> None:
        try:
            command = _commands.decode(order.command or b"")
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            refusal = f"That cannot be used: {error}."
            return self._link.reply(Reply(order.number, refusal, malformed=True))
        if self._real_time() > order.t + _EXPIRY_S:
            self._link.reply(Reply(order.number, "That was held up, and was not done. Try again."))
        elif self._busy and (command.doing or not self._job):
            doing = self._job[1].doing if self._job else self._busy
            self._link.reply(Reply(order.number, f"{doing}. Wait for that to end."))
        elif command.doing:
            self._job, self._busy = (order.number, command), page.doing(command)
            self._news.notify()
        else:
            work = functools.partial(self._carry_out, page, order.number, command)
            page.clock.spawn(work, "command")

    def _carry_out(self, page: Page, number: int, command: Command) -> None:
        reply = Reply(number, "The visit was closed first.")
        try:
            reply = Reply(number, message=page.carry_out(command))
        except Exception as error:  # no command's failure may end a visit
            reply = Reply(number, explain(error), question=isinstance(error, Question))
        finally:
            if command.doing:
                self._busy = ""
            self._publish(page)  # first, so that a page never shows an answer on an old view
            self._link.reply(reply)

    def _publish(self, page: Page) -> None:
        self._published_at = self._real_time()
        common = View.of(self._options, self._busy)
        try:
            self._link.publish(page.update(common))
        except Exception as error:  # a fault in a view must not end the task that hears STOP
            view = replace(common, state="NO VIEW", headline=explain(error), busy="")
            self._link.publish(Update(view.encoded()))

"""The life of a worker: say hello, open, serve until told to quit, and close whatever happens."""

import traceback
from collections.abc import Callable

from controller.bus.messages.base import SESSION
from controller.bus.messages.lifecycle import Closed, Directory, Failed, Hello, Quit, Ready
from controller.bus.node import Node
from devices.clock import NEVER
from devices.errors import problems_of
from labfiles.errors import ExplainedError


class Quitting(BaseException):
    """Unwinds a worker from wherever it waits for messages."""


class Worker:
    """A subclass registers its handlers with `node.on`, and opens its devices in `open`."""

    def __init__(self, node: Node) -> None:
        self.node, self.clock = node, node.clock

    def offered_ports(self) -> dict[str, str]:
        return {}

    def open(self) -> None:
        """Called once every worker can be reached."""

    def tick(self) -> float:
        """Do whatever is due, and return when to be called again at the latest."""
        return NEVER

    def close(self) -> None:
        """Release the worker's devices. It is called even if `open` failed part-way."""

    def finish(self) -> None:
        self.node.emit(Closed(self.node.name))

    def spawn(self, task: Callable[[], object], name: str) -> None:
        """Run a task beside the main one. If it fails, the worker has failed."""
        self.clock.spawn(lambda: self.guarded(task), name)

    def guarded(self, task: Callable[[], object]) -> None:
        try:
            task()
        except ExplainedError as error:
            self.node.emit(Failed(self.node.name, str(error), problems=problems_of(error)))
        except Exception as error:
            problem = f"Unexpected error in the {self.node.name} process: {error!r}."
            self.node.emit(Failed(self.node.name, problem, traceback.format_exc()))

    def serve(self, session_address: str, when_open: Callable[[], object] = lambda: None) -> None:
        node = self.node
        node.on(Quit, _quit)
        node.learn(Directory({SESSION: session_address}, {}))
        try:
            node.send(SESSION, Hello(node.name, node.inbox.address, self.offered_ports()))
            while not node.knows(node.name):
                node.attend()
            self.guarded(lambda: self._work(when_open))
        except Quitting:
            pass
        # Not in `finally`: a rehearsal unwinds killed workers, and those must do nothing more.
        self.guarded(self.close)
        self.finish()

    def _work(self, when_open: Callable[[], object]) -> None:
        self.open()
        when_open()
        self.node.emit(Ready(self.node.name))
        while True:
            self.node.attend(self.tick())


def _quit(_: Quit) -> None:
    raise Quitting

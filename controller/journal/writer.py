"""The worker that writes the journal, and passes every event on to the session."""

from collections.abc import Callable
from contextlib import suppress

from controller.bus.messages.base import SESSION, Event, Message
from controller.bus.messages.faults import FillDisk
from controller.bus.messages.lifecycle import DiskTrouble, Header, OnDisk
from controller.bus.node import Node
from controller.bus.worker import Quitting, Worker
from controller.journal.files import JournalFile
from devices.clock import NEVER
from labfiles.errors import Refused

_SYNC_S = 0.05  # what a power cut can cost
_RETRY_S = 0.5
_BATCH = 512


class JournalWriter(Worker):
    """What a full disk will not take, even with the reserve spent, is kept and tried again."""

    def __init__(self, node: Node, open_file: Callable[[], JournalFile], header: Header) -> None:
        super().__init__(node)
        self._open_file, self._header = open_file, header
        self._file: JournalFile | None = None
        self._early: list[tuple[Event, bytes]] = []  # came before the file was open
        self._written: dict[str, int] = {}  # by a predecessor: the last seq of each source
        self._unwritten = bytearray(node.stamp(header) + b"\n")
        self._promised: list[Event] = []
        self._sync_at = 0.0
        self._trouble: str | None = None
        node.on_raw = self._take
        if header.simulated:
            node.on(FillDisk, lambda fill: setattr(self._file, "pretend_full", fill.full))

    def open(self) -> None:
        try:
            self._file = self._open_file()
            self._file.keep_reserve()
            self._flush(sync=True)
        except OSError as error:
            raise Refused(
                f"The journal cannot be created ({error}). "
                "Check the folder's permissions and free space."
            ) from None
        if self._header.continues:
            self._written = self._file.take_over()
        for event, data in self._early:
            self._take(event, data)

    def tick(self) -> float:
        for _ in range(_BATCH):
            if not self.node.attend(0):
                break
        now = self.clock.now()
        if self._unwritten or now >= self._sync_at:
            self._write(sync=bool(self._promised) or now >= self._sync_at)
        return self._sync_at

    def close(self) -> None:
        with suppress(Quitting):  # a second Quit
            while self.node.attend(0):
                pass
        if self._file:
            self._write(sync=True)
            self._file.close()

    def finish(self) -> None:
        """The journal's last word cannot be in the journal."""

    def _take(self, message: Message, data: bytes) -> None:
        if not isinstance(message, Event):
            return
        if not self._file:
            return self._early.append((message, data))
        if message.seq > self._written.get(message.source, 0):
            self._unwritten += data + b"\n"
            self._sync_at = min(self._sync_at, self.clock.now() + _SYNC_S)
            if message.durable:
                self._promised.append(message)
        if SESSION not in message.to and message.source != SESSION:
            self.node.forward(SESSION, data)

    def _flush(self, sync: bool) -> None:
        assert self._file
        while self._unwritten:
            del self._unwritten[: self._file.append(bytes(self._unwritten))]
        if sync:
            self._file.sync()

    def _write(self, sync: bool) -> None:
        assert self._file
        try:
            self._flush(sync)
            if not sync:
                return
            self._file.keep_reserve()  # the trouble lasts until it can be had again
        except OSError as error:
            self._sync_at = self.clock.now() + _RETRY_S
            self._report(f"The journal cannot be written ({error.strerror}). Free some disk space.")
            self._file.spend_reserve()
            with suppress(OSError):
                self._flush(sync=True)
            return
        self._sync_at = NEVER
        self._report(None)
        for event in self._promised:
            self.node.send(event.source.partition("#")[0], OnDisk(event.source, event.seq))
        self._promised.clear()

    def _report(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self.node.send(SESSION, DiskTrouble(trouble))

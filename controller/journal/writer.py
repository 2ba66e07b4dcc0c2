"""The worker that writes the journal, and passes every event on to the controller."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from controller.bus.codec import encode
from controller.bus.messages.base import SESSION, Event, Message
from controller.bus.messages.faults import FillDisk
from controller.bus.messages.lifecycle import Alert, DiskTrouble, Header, OnDisk
from controller.bus.node import Node
from controller.bus.worker import Quitting, Worker
from controller.journal.appending import JournalFile
from controller.journal.checksums import checksummed
from controller.journal.damage import is_essential
from devices.clock import NEVER
from labfiles.errors import Refused
from labfiles.saving import unwritable, write_remedy

_SYNC_S = 0.05  # what a power cut can cost
_RETRY_S = 0.5
_BATCH = 512


class _Stamp(msgspec.Struct):
    t: float
    source: str
    seq: int


class JournalWriter(Worker):
    """What a full disk will not take, even with the reserve spent, is kept and tried again.

    A journal that vanishes is put back, or else saved in `refuge`. From then on no event is
    confirmed as stored, so no dose can go out.
    """

    def __init__(
        self,
        node: Node,
        open_file: Callable[[], JournalFile],
        header: Header,
        refuge: Path | None = None,
        vanished: str | None = None,
    ) -> None:
        super().__init__(node)
        self._open_file, self._header = open_file, header
        self._file: JournalFile | None = None
        self._early: list[tuple[Event, bytes]] = []  # came before the file was open
        self._written: dict[str, int] = {}  # by a predecessor: the last seq of each source
        self._unwritten = bytearray(checksummed(node.stamp(header)))
        self._essentials = bytearray(self._unwritten)  # copied once the journal has synced them
        self._refuge = refuge
        self._vanished = vanished  # what the operator is told about that
        self._promised: list[Event] = []
        self._sync_at = 0.0
        self._trouble: str | None = None
        node.on_raw, node.on_unreadable = self._take, self._take_unreadable
        if header.simulated:
            node.on(FillDisk, lambda fill: setattr(self._file, "pretend_full", fill.full))

    def open(self) -> None:
        try:
            self._file = self._open_file()
            self._file.keep_reserve()
            self._flush(sync=True)
        except OSError as error:
            cause = f"The journal cannot be created ({error})."
            raise Refused(cause, write_remedy(error)) from None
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
            self._unwritten += (line := checksummed(data))
            self._sync_at = min(self._sync_at, self.clock.now() + _SYNC_S)
            if is_essential(message):
                self._essentials += line
            if message.durable:
                self._promised.append(message)
        if SESSION not in message.to and message.source != SESSION:
            self.node.forward(SESSION, data)

    def _take_unreadable(self, data: bytes, error: Exception) -> None:
        """An alert that holds its text takes the place of an event that makes no sense."""
        text = f"An event could not be read ({error}). It is kept as text with this alert."
        alert = Alert("error", text, data.decode(errors="replace"))
        try:
            stamp = msgspec.json.decode(data, type=_Stamp)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            self._take(alert, self.node.stamp(alert))
        else:
            alert.t, alert.source, alert.seq = stamp.t, stamp.source, stamp.seq
            self._take(alert, encode(alert))

    def _flush(self, sync: bool) -> None:
        assert self._file
        while self._unwritten:
            del self._unwritten[: self._file.append(bytes(self._unwritten))]
        if sync:
            self._file.sync()
            while self._essentials:
                del self._essentials[: self._file.append_essentials(bytes(self._essentials))]

    def _rescue(self, file: JournalFile) -> str:
        """Save the journals that have vanished, and say where they are."""
        home = file.path.parent
        cause = f"The journal in {home} was removed, moved or replaced, so dosing has stopped."
        try:
            file.save_into(home)
        except OSError:
            if not self._refuge:
                raise
            file.save_into(self._refuge)
            saved = f"The journals are saved in {self._refuge}. Put them in the visit's folder"
        else:
            saved = "The journals are saved there again, without the eye samples. Close the visit"
        return f"{cause} {saved}, then open it again to go on."

    def _write(self, sync: bool) -> None:
        assert self._file
        try:
            self._flush(sync)
            if not sync:
                return
            if not self._file.in_place():
                self._vanished = self._rescue(self._file)
                self._trouble = None  # the session must hear of each rescue, to lock the folder
            self._file.keep_reserve()  # the trouble lasts until it can be had again
        except OSError as error:
            self._sync_at = self.clock.now() + _RETRY_S
            self._report(str(unwritable("The journal", error)))
            self._file.spend_reserve()
            with suppress(OSError):
                self._flush(sync=True)
            return
        self._sync_at = NEVER
        self._report(self._vanished)
        for event in () if self._vanished else self._promised:
            self.node.send(event.source.partition("#")[0], OnDisk(event.source, event.seq))
        self._promised.clear()

    def _report(self, trouble: str | None) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            self.node.send(SESSION, DiskTrouble(trouble, self._vanished))

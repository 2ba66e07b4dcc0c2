"""The console, a reopened visit and the report give an event the same time of day."""

from controller.bus.messages.base import JOURNAL
from controller.export.source import Source
from controller.journal.log import read_log
from controller.runtime.host import VirtualHost
from devices.clock import sleep


def test_neither_a_slow_start_nor_a_new_journal_moves_the_time_of_day(room, monkeypatch):
    start = VirtualHost.start

    def start_slowly(host, identity, launch):
        sleep(host.clock, 17 if identity.source == JOURNAL else 0)
        start(host, identity, launch)

    monkeypatch.setattr(VirtualHost, "start", start_slowly)
    room.open()
    room.do("note", text="first")
    sleep(room.clock, 60)
    room.host.kill(JOURNAL)
    sleep(room.clock, 60)
    room.do("note", text="second")

    def times(history):
        return [entry.time for entry in read_log(history) if entry.level == "note"]

    live, folder = times(room.opened.history), room.opened.launch.folder
    room.close()
    source = Source.read(folder)
    assert len(source.headers) == len(live) == 2
    notes = [(event, context) for event, context in source.log if type(event).__name__ == "Note"]
    assert live == times(room.history()) == [source.time_of(c, e.t)[-8:] for e, c in notes]

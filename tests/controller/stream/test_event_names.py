from controller.stream.event_names import EventNames


def test_each_event_of_a_phase_is_named_once_as_it_begins():
    messages = [
        ({"kind": "dose.sent", "id": "practice"}, None),
        ({"kind": "phase.start"}, None),
        ({"kind": "dose.queued", "id": "a", "event": "us"}, None),
        ({"kind": "dose.queued", "id": "dropped", "event": "us"}, None),
        ({"kind": "sound.queued", "id": "a", "event": None}, None),
        ({"kind": "display.flip", "event": "cs"}, "cs"),
        ({"kind": "display.flip", "event": None}, None),
        ({"kind": "dose.sent", "id": "a"}, "us"),
        ({"kind": "sound.started", "id": "a"}, "sound"),
        ({"kind": "dose.done", "id": "a"}, None),
        ({"kind": "phase.end"}, None),
        ({"kind": "stimulus.sent", "id": "work-up"}, None),
    ]
    names = EventNames()
    assert [names.onset_in(message) for message, _ in messages] == [name for _, name in messages]

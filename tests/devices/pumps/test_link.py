from devices.cable import Cable
from devices.clock import NEVER, sleep
from devices.pumps.link import Link
from devices.pumps.model22.wire import ReplyParser


def test_a_late_reply_is_not_taken_for_the_answer_to_a_later_question(clock):
    cable = Cable(clock, "the bench")

    def slow_pump():
        delays_s = iter([0.3])
        while True:
            for question in cable.device.read(NEVER).split():
                sleep(clock, next(delays_s, 0.02))
                cable.device.write(b"\r\n" + question.lower() + b"\r\n:")

    clock.spawn(slow_pump, "pump")
    link = Link(clock, cable.plug(), ReplyParser, "a pump")
    questions = (b"TAR\r", b"VOL\r", b"DIA\r")
    answers = [link.ask(question, lambda _: True, lambda _: False).data for question in questions]
    assert answers == ["tar", "vol", "dia"]

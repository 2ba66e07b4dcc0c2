"""Each family's reply parser on split, truncated and garbled input, and each emulator on junk."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devices.pumps.chemyx import wire as chemyx
from devices.pumps.families import FAMILIES
from devices.pumps.link import Reply
from devices.pumps.model22 import wire as model22
from devices.pumps.motor import Motor
from devices.pumps.new_era import wire as new_era
from devices.pumps.ultra import wire as ultra

NUMBERS = st.integers(0, 9999).map(lambda n: f"{n / 1000:.3f}")


@st.composite
def new_era_replies(draw, safe):
    address, status = draw(st.integers(0, 99)), draw(st.sampled_from([*"IWSPTUX", "A?S"]))
    data = draw(st.sampled_from(["", "?OOR", f"I{draw(NUMBERS)}W0.000ML", "1500.MH"]))
    payload = f"{address:02d}{status}{data}".encode()
    packet = new_era.safe_frame(payload) if safe else b"\x02" + payload + b"\x03"
    return packet, Reply(address, status, data, safe)


@st.composite
def ultra_replies(draw):
    address, prompt = draw(st.integers(0, 99)), draw(st.sampled_from([*":><*", "T*", ">*"]))
    lines = draw(st.lists(st.sampled_from([f"{draw(NUMBERS)} ul", "00:03:00"]), max_size=2))
    number = f"{address:02d}" if address else ""
    text = "".join(f"\n{number and number + ':'}{line}\r" for line in lines)
    return f"{text}\n{number}{prompt}\x11".encode(), Reply(address, prompt, "\n".join(lines), True)


@st.composite
def model22_replies(draw):
    address, prompt = draw(st.integers(0, 9)), draw(st.sampled_from(":><*"))
    value = draw(st.sampled_from(["", "?", "OOR", "ML/M", draw(NUMBERS).rjust(8)]))
    text = (value and f"\r\n{value}") + f"\r\n{address or ''}{prompt}"
    return text.encode(), Reply(address, prompt, value.strip())


@st.composite
def chemyx_replies(draw):
    lines = ["1 dispensed volume", f"dispensed volume = {draw(NUMBERS)}"]
    echo_end = draw(st.sampled_from(["\r\n", "\r"]))
    return f"{lines[0]}{echo_end}{lines[1]}\r\n>".encode(), Reply(0, ">", "\n".join(lines))


DIALECTS = {
    "new-era-safe": (new_era.ReplyParser, new_era_replies(safe=True)),
    "new-era-basic": (new_era.ReplyParser, new_era_replies(safe=False)),
    "ultra": (ultra.ReplyParser, ultra_replies()),
    "model22": (model22.ReplyParser, model22_replies()),
    "chemyx": (chemyx.ReplyParser, chemyx_replies()),
}
every_dialect = pytest.mark.parametrize(("parser", "replies"), DIALECTS.values(), ids=DIALECTS)
quick = settings(max_examples=60)
MEANINGFUL = [b"\x02", b"\x03", b"\r", b"\n", b"\r\n", b"\x11", b":", b">", b"*", b"T", b"0", b"02"]
NOISE = st.lists(st.sampled_from(MEANINGFUL) | st.binary(max_size=3), max_size=12).map(b"".join)
CUTS = st.lists(st.integers(0, 120), max_size=8)


def parse(parser, stream, cuts=()):
    edges, parser = sorted({0, *cuts, len(stream)}), parser()
    pieces = [stream[a:b] for a, b in pairwise(edges)]
    return [reply for piece in pieces if piece for reply in parser.feed(piece)]


@every_dialect
@quick
@given(data=st.data(), cuts=CUTS)
def test_replies_survive_any_split(parser, replies, data, cuts):
    packets, expected = zip(*data.draw(st.lists(replies, min_size=1, max_size=4)), strict=True)
    stream = b"".join(packets)
    assert parse(parser, stream, cuts) == list(expected)
    assert parse(parser, stream, range(len(stream))) == list(expected)


@every_dialect
@quick
@given(data=st.data())
def test_a_truncated_reply_is_no_reply(parser, replies, data):
    packet, _ = data.draw(replies)
    assert not any(parse(parser, packet[:length]) for length in range(len(packet)))


@every_dialect
@quick
@given(data=st.data(), noise=NOISE, cuts=CUTS)
def test_noise_or_a_torn_reply_costs_at_most_the_next_reply(parser, replies, data, noise, cuts):
    (torn, _), (next_, _), (packet, expected) = (data.draw(replies) for _ in range(3))
    stream = noise + torn[: data.draw(st.integers(0, len(torn)))] + next_ + packet
    assert parse(parser, stream, cuts)[-1] == expected


@every_dialect
@quick
@given(data=st.data(), noise=NOISE, cuts=CUTS)
def test_a_garbled_reply_raises_nothing(parser, replies, data, noise, cuts):
    packet, _ = data.draw(replies)
    at = data.draw(st.integers(0, len(packet)))
    for reply in parse(parser, packet[:at] + noise + packet[at + 1 :], cuts):
        assert 0 <= reply.address <= 99 and reply.status


@quick
@given(new_era_replies(safe=True), st.integers(1, 255))
def test_no_changed_byte_passes_the_crc(reply, flip):
    packet, _ = reply
    for at in range(len(packet)):
        garbled = packet[:at] + bytes([packet[at] ^ flip]) + packet[at + 1 :]
        assert not any(reply.checked for reply in parse(new_era.ReplyParser, garbled))


@every_dialect
@pytest.mark.parametrize("junk", [b"a", b"\x02", b"\r\n", b"\nabc\r"])
def test_endless_junk_does_not_pile_up(parser, replies, junk):
    parser = parser()
    for _ in range(20):
        parser.feed(junk * 500)
    assert len(repr(vars(parser))) < 10_000


WORDS = """RAT VOL DIA DIR RUN STP PUR FUN PHN PAS JMP LOP LPE FIL INC SAF MM UL MMD MLM MLT REV
CLV irun wrun rrun irate iramp tvolume ttime diameter svolume syrmanu bdp load qs time addr status
crate set start pause stop volume rate delay units hexw2 elapsed ml m/m * @ : , . - 0 1 2.5 9999"""
LINES = st.lists(st.sampled_from(WORDS.split()), max_size=4).map(lambda w: " ".join(w).encode())


@pytest.mark.parametrize("kind", ["new-era", "ultra", "model22", "chemyx"])
@quick
@given(st.lists(LINES | NOISE, max_size=25))
def test_an_emulator_outlives_any_input(kind, lines):
    emulator = FAMILIES[kind].emulator(0, Motor())
    for second, line in enumerate(lines):
        emulator.exchange(line + b"\r", second)
        assert emulator.wake_at() >= second
    assert all(stroke.end >= stroke.start for stroke in emulator.motor.strokes)

import pytest
from pytest import approx

from devices.pumps.link import Reply
from devices.pumps.pump import CounterLost, PumpAlarm
from devices.pumps.ultra.emulator import UltraEmulator
from devices.pumps.ultra.wire import ReplyParser, quantity


def ask(pump, *commands, at=0.0):
    return [pump.exchange(command.encode() + b"\r\n", at) for command in commands][-1].decode()


@pytest.mark.parametrize(
    ("commands", "reply"),
    [
        (["@poll on"], "\n:\x11"),
        (["poll on", "@irun"], "\n>\x11"),
        (["poll on", "poll"], "\nPolling mode is ON\r\n:\x11"),
        (["echo on", "ivolume"], "ivolume\r\n0 ul\r\n:"),
        (["tvolume 2 l"], "\nArgument error: 2\r\n   Target volume out of range\r\n:"),
        (["tvolume"], "\nTarget volume not set\r\n:"),
        (["TVOL 0.75 m", "tvol"], "\n750 ul\r\n:"),
        (["irat 3.2 u/m", "irate"], "\n3.2 ul/min\r\n:"),
        (["irate 30 ml/min"], "\nArgument error: 30\r\n   Out of range\r\n:"),
        (["irate lim"], "\n24.5207 nl/min to 25.992 ml/min\r\n:"),
        (["diameter 7.262 mm", "diameter"], "\n7.2620 mm\r\n:"),
        (["ttime 180", "ttime"], "\n00:03:00\r\n:"),
        (["force 15", "force"], "\n15%\r\n:"),
        (["pour"], "\nCommand error:\r\n   Unknown command\r\n:"),
        ([""], "\n:"),
        (["0stp "], "\n00:"),
        (["5ver"], ""),
        (["addr 12", "12ivolume"], "\n12:0 ul\r\n12:"),
        (["addr 12", "12:wrun"], "\n12<"),
        (["irun", "rrun"], "\n<"),
        (["run", "run"], "\n:"),
    ],
)
def test_replies(commands, reply):
    assert ask(UltraEmulator(), *commands) == reply


def test_the_target_is_announced_unasked_and_compared_with_the_running_total():
    pump = UltraEmulator()
    ask(pump, "irate 6 m/m", "tvolume 1 m", "irun")
    assert ask(pump, "status", at=11) == "\nT*\n0 560000000 1000000000000 i...IT\r\nT*"
    assert ask(pump, "irun", at=12) == "\nT*"
    assert ask(pump, "civolume", "irun", at=13) == "\n>"


def test_a_leftover_target_time_ends_a_run_early():
    pump = UltraEmulator()
    ask(pump, "irate 6 m/m", "tvolume 1 m", "ttime 2", "irun")
    assert ask(pump, "ivolume", at=11).endswith("\n200 ul\r\nT*")


def test_with_nvram_off_a_power_cut_brings_back_older_settings():
    pump = UltraEmulator()
    ask(pump, "nvram none", "tvolume 1 m")
    pump.power_cycle(1)
    assert "not set" in ask(pump, "tvolume", at=2)


def test_quantities_in_any_unit():
    texts = ("750 ul", "1.5 ml/hr", "25.0404 nl/min", "2 l", ".5 m/s")
    assert [quantity(text) for text in texts] == approx([0.75, 0.025, 25.0404e-6, 2000, 30])


def test_an_address_and_colon_is_a_prompt_only_if_no_text_follows():
    parser = ReplyParser()
    assert parser.feed(b"\n02T*\n02:") == [Reply(2, "T*", "")]
    assert parser.feed(b"") == [Reply(2, ":", "")]
    assert parser.feed(b"750 ul\r\n02:\x11") == [Reply(2, ":", "750 ul", checked=True)]


def test_a_pump_that_needs_a_colon_after_its_address(make_bench):
    bench = make_bench("ultra", (3,))
    bench.mangle = lambda data: data if data.startswith(b"03:") else b"03?\r"
    bench.connect().dose()
    assert bench.pumped() == [0.75]


def test_a_pump_that_restarts_by_itself_is_stopped_at_the_next_reading(make_bench):
    bench = make_bench("ultra").connect()
    bench.emulator.restarts_after_power_cut = True
    bench.pump.load(0.75, 25)
    bench.pump.start()
    bench.emulator.power_cycle(bench.clock.now())
    with pytest.raises(CounterLost, match="lost power"):
        bench.pump.read()
    assert sum(bench.pumped()) < 0.06


def test_a_limit_switch_is_an_alarm(make_bench):
    bench = make_bench("ultra").connect()
    bench.pump.load(0.75, 25)
    bench.pump.start()
    bench.tell("stop")
    bench.chain.tamper = lambda reply: reply.replace(b"\n:", b"\n>*")
    with pytest.raises(PumpAlarm, match="limit switch"):
        bench.finish()


def test_the_loaded_target_outlasts_a_power_cut(make_bench):
    bench = make_bench("ultra")
    bench.tell("nvram off")
    bench.connect().pump.load(0.75, 25)
    bench.emulator.power_cycle(bench.clock.now())
    bench.tell("irun")  # and the computer dies before it can notice
    bench.wait(600)
    bench.tell("")
    assert bench.pumped() == [0.75]

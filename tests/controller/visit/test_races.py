"""An order that is overtaken, or given too early, is never lost."""

import pytest

from controller.bus.messages.base import PUMPS, TRACKER
from controller.bus.messages.stop import Stop, without_secret
from controller.delivery.emergency import stop_rig
from controller.rig.folder_lock import state_folder
from controller.runtime.host import VirtualHost
from devices.cable import Cable
from devices.clock import sleep
from devices.pumps.state import load_state
from testbed.faces import RIG


def stall(room, worker, for_s):
    room.clock.freeze(room.host.groups[worker], room.clock.now() + for_s)


def later(room, after_s, action):
    room.clock.spawn(lambda: (sleep(room.clock, after_s), action()), "operator")


def stopped(room):
    return load_state(state_folder(room.rig_file)).stopped


@pytest.mark.parametrize("after_s", [0.01, 0.5, 0.99, 1.2])
def test_disarm_holds_however_slowly_the_tracker_starts(make_room, after_s):
    room = make_room(rig=RIG.replace('tracker.kind = "none"', "tracker.mock = true"))
    room.open()
    room.make_ready()
    room.do("mouthpiece", inserted=True)
    sleep(room.clock, 4)
    stall(room, TRACKER, 1)
    later(room, after_s, lambda: room.do("disarm"))
    room.do("begin", turn=room.opened.turn)
    sleep(room.clock, 30)
    assert (room.doses(), room.opened.state, room.opened.gate.armed) == (0, "WAITING", False)
    assert not room.history().attempts[0].began


@pytest.mark.parametrize("stop_after_s", [0.0, 0.01, 0.06])
def test_a_reset_lifts_no_stop_that_was_pressed_after_it(room, stop_after_s):
    room.open()
    room.opened.stop("the first")
    straight_to_pumps = room.host.wiring.outbox(room.opened.supervisor.health[PUMPS].address)
    stall(room, PUMPS, 0.05)
    later(room, stop_after_s, lambda: straight_to_pumps(without_secret(Stop("the second"))))
    assert "Reset once more" in room.ask("reset")
    assert stopped(room)
    room.do("reset")
    sleep(room.clock, 1)
    assert not stopped(room)


def test_enter_lifts_no_stop_that_came_while_the_terminal_asked(room):
    def stop_then_enter():
        room.host.wiring.outbox("inproc://session-0")(without_secret(Stop("the second")))
        sleep(room.clock, 1)
        return "\n"

    room.pavctl("pump", "stop")
    assert room.run(("Reset?", stop_then_enter)).code == 1
    assert (bool(stopped(room)), room.doses()) == (True, 0)


@pytest.mark.parametrize("face", ["console", "run", "pump prime", "pump reset"])
@pytest.mark.parametrize("latched_before", [False, True])
def test_pump_stop_during_start_up_stays_latched(room, monkeypatch, face, latched_before):
    if latched_before:
        room.pavctl("pump", "stop")
    start = VirtualHost.start

    def start_then_stop(host, identity, launch):
        start(host, identity, launch)
        if identity.name == PUMPS:  # it has read the stored state by now
            stop_rig(launch.rig.lines, launch.state_folder, "from another terminal")

    monkeypatch.setattr(VirtualHost, "start", start_then_stop)
    if face == "console":
        room.open()
        assert room.opened.state == "STOPPED"
        room.close()
    else:
        ran = room.run() if face == "run" else room.pavctl(*face.split(), *["juice"][: "i" in face])
        assert ran.code == 1
    assert stopped(room)
    assert room.pumped("juice") == []


@pytest.mark.parametrize("face", ["console", "terminal"])
def test_retry_tries_the_port_that_the_rig_file_names_now(room, monkeypatch, face):
    def plug(port):
        room.rig_file.write_text(RIG.replace("mock = true}", f'port = "{port}"}}', 1))
        return "\n"

    room.virtual.cables["wrong"] = Cable(room.clock, "wrong")  # nothing answers on it
    room.virtual.cables["right"] = room.virtual.cables["mock:juice"]
    monkeypatch.setattr("controller.preflight.idle.require_ports", lambda *_: None)
    if face == "console":
        plug("wrong")
        room.open()
        assert "wrong" in room.ask("retry", worker=PUMPS)
        plug("right")
        room.do("retry", worker=PUMPS)
        room.make_ready()
        room.do("mouthpiece", inserted=True)
        (uncalibrated,) = room.opened.blockers()
        room.do("overrule", finding=uncalibrated.key, reason="It is an emulator")
        assert room.perform() is room.perform() is None
        room.close()
    else:

        def move_the_plug():
            room.virtual.cables["moved"] = room.virtual.cables["right"]
            room.virtual.cables["right"] = Cable(room.clock, "right")
            room.host.kill(PUMPS)
            sleep(room.clock, 10)
            return plug("moved")

        plug("right")
        script = (("Run 1:", move_the_plug), ("mouthpiece out", "done"), ("Reset and", "reset"))
        assert room.run(*script, ("tip of juice over", "pump"), ("give juice", "yes")).code == 0
    assert room.doses() == 4
    ports = [header.rig["lines"]["juice"]["port"] for header in room.history().headers]
    assert ports == (["wrong", "right"] if face == "console" else ["right", "moved"])


def test_retry_takes_no_other_change_into_an_open_visit(room):
    room.open()
    room.rig_file.write_text("limits.total_ml = 500\n" + RIG)
    assert "[limits] has changed" in room.ask("retry", worker=PUMPS)
    assert room.opened.supervisor.working(PUMPS)

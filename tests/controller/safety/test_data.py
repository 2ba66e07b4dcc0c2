"""What goes wrong with the record on a scan day, through the whole controller."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from controller.bus.messages.base import JOURNAL, PUMPS
from controller.bus.messages.doses import Lease
from controller.bus.messages.faults import FillDisk
from controller.bus.messages.lifecycle import OnDisk
from controller.bus.messages.stop import without_secret
from controller.delivery.bench_rig import simulated_bench
from controller.delivery.running_rig import RunningRig
from controller.export.dataset import export
from controller.journal.files import journals
from controller.rig.launch import Launch
from controller.rig.settings import make_rig
from controller.runtime.host import VirtualHost
from controller.runtime.processes import ProcessHost
from controller.visit.open_visit import OpenVisit
from devices.clock import sleep
from devices.errors import DeviceError
from labfiles.errors import BadInput, Refused
from testbed.campaign.bookings import Booking
from testbed.campaign.setups import Setup


def rows(lab, name):
    (path,) = lab.out.glob(f"sub-01/*/*{name}")
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t"))


class Bug(Exception):
    pass


@pytest.mark.parametrize("end", ["Ctrl-C", "exception", "kill", "power cut"])
def test_however_a_run_ends_it_is_exported_up_to_then_and_goes_on(lab, end):
    def script(session):
        session.begin()
        lab.until_moving(2)
        sleep(lab.clock, 0.6)
        if end == "exception":
            raise Bug
        session.panic(end) if end == "Ctrl-C" else lab.crash(power_cut=end == "power cut")
        session.await_end()

    try:
        lab.play(script)
    except Bug:
        lab.run(lambda session: None)
    export(lab.out)
    events = rows(lab, "acq-attempt1_run-1_events.tsv")
    assert [row["trial_type"] for row in events][5:] == ["fixation", "csd", "csp", "us"]
    cut = "partial" if end in ("Ctrl-C", "exception") else "unknown"
    assert [row["dose_status"] for row in events if row["trial_type"] == "us"] == ["completed", cut]

    def again(session):
        assert not session.gate.armed and session.gate.total_ml == 1.5
        lab.finish(session)

    lab.play(again, ready=False)
    export(lab.out)
    assert {row["trial"] for row in rows(lab, "sequential_run-1_events.tsv")} == {"3", "4"}


def test_a_journal_that_dies_loses_no_event_and_doubles_none(lab):
    def script(session):
        session.begin()
        lab.until_moving()
        session.host.freeze(JOURNAL)
        session.await_end()

    lab.play(script)
    history = lab.history()
    assert len(journals(lab.launch.folder)) == 2
    assert lab.outcomes()[0] == "completed"  # told while the journal hung
    assert len(history.attempts[0].pulses) == len(lab.hardware.scanner.sent)
    heard = [(event.source, event.seq) for event in lab.heard]
    assert len(heard) == len(set(heard))


def test_a_receipt_for_an_earlier_pump_process_releases_no_dose(lab):
    def script(session):
        session.retry(PUMPS)
        session.supervisor.node.send(PUMPS, OnDisk(PUMPS, 1000))
        session.host.freeze(JOURNAL)
        with pytest.raises(Refused, match="not on the disk"):
            session.dose("juice", 0.5, 20, "practice")

    lab.play(script)
    assert lab.tasted() == []


@pytest.mark.parametrize("reserve_helps", [True, False])
def test_a_full_disk_stops_dosing_with_a_plain_message_and_loses_nothing(lab, reserve_helps):
    def fill(session, full):
        if reserve_helps:
            session.supervisor.node.send(JOURNAL, FillDisk(full))
        else:
            lab.disk.full_until = lab.clock.now() + 1000 * full

    def script(session):
        session.begin()
        lab.until_moving()
        sleep(lab.clock, 3)
        fill(session, True)
        session.await_end()
        sleep(lab.clock, 1)  # and no longer: the emulated disk still takes a few bytes a try
        assert bool(lab.history().attempts[0].end) == reserve_helps
        sleep(lab.clock, 19)
        assert lab.tasted() == [0.75]
        with pytest.raises(Refused, match=r"No space left on device.*Free some disk space"):
            session.begin()
        fill(session, False)
        lab.finish(session)

    lab.play(script)
    assert [attempt.completed for attempt in lab.history().attempts] == [False, True]


@pytest.mark.parametrize(
    ("choice", "trials"), [("repeat", {"1", "2"}), ("continue", {"2"}), ("skip", None)]
)
def test_after_run_3_is_aborted_and_a_restart_all_else_is_as_it_was(make_lab, choice, trials):
    protocol = {"runs": 4, "trials_per_run": 2, "fractals": 12}
    lab = make_lab(protocol=protocol)

    def script(session):
        for _ in range(3):
            session.await_end()
            session.begin()
        lab.until_moving()
        session.stop("a kinked tube")

    lab.play(script)
    lab.play(lambda session: lab.finish(session, choice))
    export(lab.out)
    assert {row["trial"] for row in rows(lab, "acq-attempt1_run-3_events.tsv")} == {"1"}
    if trials:
        assert {row["trial"] for row in rows(lab, "sequential_run-3_events.tsv")} == trials
    else:
        assert lab.history().skipped == [2]
    assert {row["role"] for row in rows(lab, "sequential_run-4_events.tsv")} >= {"D7", "D8"}
    assert lab.history().total_ml == 0.75 * (7 + len(trials or ()))


def test_ratings_and_the_cue_roles_that_follow_from_them_outlive_a_power_cut(make_lab):
    protocol = {"ratings": True, "fractals": 6, "trials_per_run": 2}
    calm, cut = make_lab(protocol=protocol), make_lab(protocol=protocol)

    def script(session):
        while not session.upcoming()[0].tr_s:
            session.begin()
            session.await_end()
        session.begin()
        cut.until_moving()
        cut.crash(power_cut=True)
        session.await_end()

    def seen(lab):
        export(lab.out)
        shown = {(r["role"], r["stim_file"]) for r in rows(lab, "sequential_run-1_events.tsv")}
        return shown, rows(lab, "acq-baseline_beh.tsv")

    cut.play(script)
    cut.play(lambda session: cut.finish(session, "repeat"))
    calm.play(calm.finish)
    assert seen(cut) == seen(calm)


def test_the_same_id_with_other_settings_is_refused_naming_them(lab):
    lab.play(lambda session: session.begin())
    with pytest.raises(BadInput, match=r"seed was 0, now 7; volume_ml was 0\.75, now 0\.5"):
        replace(lab.setup, protocol={"volume_ml": 0.5}).visit(lab.out, seed=7)


def test_a_second_controller_is_refused_and_the_first_is_undisturbed(lab):
    def script(session):
        session.begin()
        second = OpenVisit(lab.setup.visit(lab.out), VirtualHost())
        with pytest.raises(Refused, match="Another pavctl is using"), second:
            pass
        session.await_end()

    lab.play(script)
    assert len(journals(lab.launch.folder)) == 1 and lab.outcomes() == ["completed"] * 4


def test_a_visit_that_another_controller_took_further_must_be_read_again(lab):
    stale = lab.setup.visit(lab.out)
    lab.play(lab.finish)
    with pytest.raises(Refused, match="meanwhile"), OpenVisit(stale, VirtualHost()):
        pass


@pytest.mark.parametrize("viewer", ["freezes", "floods", "fails"])
def test_no_viewer_holds_up_the_run_or_spoils_the_journal(lab, viewer):
    def script(session):
        session.begin()
        lab.until_moving()
        if viewer == "freezes":  # and with it the whole process that serves the views
            lab.clock.freeze(lab.group, lab.clock.now() + 60)
        elif viewer == "floods":
            for health in session.supervisor.health.values():
                for _ in range(2000):
                    session.host.wiring.outbox(health.address)(without_secret(Lease()))
        else:
            session.supervisor.listeners.append(lambda event: 1 / 0)
        session.await_end()

    lab.play(script)
    (attempt,) = lab.history().attempts
    assert attempt.completed and len(attempt.pulses) == attempt.start.volumes
    assert lab.outcomes() == ["completed"] * 4 and not any(flip.late for flip in attempt.flips)
    assert (
        lab.alerts().count("Unexpected error") == len(lab.history().alerts) == (viewer == "fails")
    )
    lab.heard.clear()  # the judge would take that alert for the product's


def test_a_missing_pump_never_becomes_a_mock(tmp_path):
    line = {"pump": "new-era", "port": str(tmp_path / "ttyMissing"), "syringe": "BD 60 ml"}
    none = {"source": "none"}
    tables = {
        "lines": {"juice": line},
        "scanner": none,
        "buttons": none,
        "tracker": {"kind": "none"},
    }
    launch = Launch(make_rig(tables, "rig"), tmp_path / "log", tmp_path / "state")
    with (
        pytest.raises(DeviceError, match="ttyMissing is missing"),
        RunningRig(launch, ProcessHost()),
    ):
        pass
    assert "room" not in launch.workers
    assert b'"simulated":false' in journals(launch.folder)[0].read_bytes()


def test_simulated_data_say_so_and_never_join_real_data(lab):
    lab.play(lab.finish)
    export(lab.out)
    for name in ("dataset_description.json", "derivatives/pavctl/sub-01.html"):
        assert "simulated" in (lab.out / name).read_text().lower()
    real = lab.out.with_name("real") / "sourcedata" / "sub-01" / "journal-01.jsonl"
    real.parent.mkdir(parents=True)
    text = RELEASED_JOURNAL.read_bytes()
    real.write_bytes(text.replace(b'"simulated":true', b'"simulated":false', 1))
    with pytest.raises(BadInput, match="never share a folder"):
        Setup().visit(lab.out.with_name("real"), Booking("02"))


RELEASED_JOURNAL = (
    Path(__file__).parents[2] / "released/f0b0c1c/data/sourcedata/sub-01/journal-01.jsonl"
)


@pytest.mark.parametrize("simulated", [True, False])
@pytest.mark.parametrize("witness", ["its copy", "another visit", None])
def test_an_unreadable_header_bars_others_only_if_the_kind_of_data_is_unknown(
    tmp_path, simulated, witness
):
    header = RELEASED_JOURNAL.read_bytes().partition(b"\n")[0] + b"\n"
    header = header if simulated else header.replace(b'"simulated":true', b'"simulated":false', 1)
    files = {"sub-01/journal-01.jsonl": b"not a header\n"}
    places = {"its copy": "sub-01/essentials-01.jsonl", "another visit": "sub-02/journal-01.jsonl"}
    for name, content in (files | ({places[witness]: header} if witness else {})).items():
        (path := tmp_path / "sourcedata" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    if witness and simulated:
        assert Setup().visit(tmp_path, Booking("03")).subject.id == "03"
        assert simulated_bench(tmp_path).rehearsal
        return
    with pytest.raises(BadInput, match="never share" if witness else "No journal tells"):
        Setup().visit(tmp_path, Booking("03"))
    with pytest.raises(BadInput, match="holds real data" if witness else "No journal tells"):
        simulated_bench(tmp_path)

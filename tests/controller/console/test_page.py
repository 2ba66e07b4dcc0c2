"""A scan day in Chromium, by the controls that an operator uses."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from calibration import records
from controller.rig.folder_lock import state_folder
from devices.clock import wall_time
from labfiles.layout import report_path

expect = pytest.importorskip("playwright.sync_api").expect

NOTE = '=1+1 <img src=x onerror="document.title=1"><b>moved</b>\tafter a tab\nsecond line'
# Runs long enough that no step of a slow machine can miss them; the fast-forward ends them.
PROTOCOL = """
paradigm = "smoke"
runs = 2
trials_per_run = 24
knowledge_test = true
"""
KEYBOARD_RIG = """
[lines.juice]
pump = "new-era"
syringe = "BD 60 ml"
mock = true
[lines.neutral]
pump = "new-era"
syringe = "BD 60 ml"
mock = true
[scanner]
source = "keyboard"
[buttons]
source = "keyboard"
[tracker]
kind = "none"
"""


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def reach(page, state):
    expect(page.locator("#state")).to_have_text(state)


def open_visit(page, subject):
    page.get_by_label("Participant ID").fill(subject)
    press(page, "Open the visit")


def arm(page, name):
    press(page, name)
    reach(page, "ARMED")
    press(page, "Start the scanner")
    reach(page, "RUNNING")


def tab(page, name):
    page.locator("nav").get_by_role("button", name=name).click()


def row_of(page, line):
    return page.locator(f'tr[data-key="{line}"]')


def load(page, line, ml, liquid=None, confirm=False):
    row_of(page, line).get_by_label("Millilitres").fill(ml)
    row_of(page, line).get_by_label("Liquid in").select_option(liquid or line)
    press(row_of(page, line), "Loaded")
    if confirm:
        press(page, "Yes")
    expect(row_of(page, line).get_by_label("Millilitres")).to_have_value("")


def make_ready(page, ml, confirm=False):
    tab(page, "Lines")
    for line in ("juice", "neutral"):
        load(page, line, ml, confirm=confirm)
        press(row_of(page, line), "Prime")
        press(row_of(page, line), line)
        expect(row_of(page, line).get_by_role("img", name="ok")).to_be_visible()


def test_a_visit_from_id_to_report_with_a_stall_a_stop_and_a_reload(start_console, page, tmp_path):
    (tmp_path / "short.toml").write_text(PROTOCOL)
    console = start_console(tmp_path / "short.toml", "--simulate")
    page.goto(console.address)
    open_visit(page, "0 7")
    expect(page.locator("#answer")).to_contain_text("plain letters and digits")
    open_visit(page, "007")
    reach(page, "WAITING")
    expect(page.locator("header")).to_contain_text("SIMULATED")
    expect(page.locator(".next")).to_contain_text("247 volumes")  # (2 + 24 × 6 + 2) s / 0.6 s
    press(page, "16×")

    tab(page, "Lines")
    expect(page.get_by_role("button", name="Arm run 1")).to_be_disabled()
    make_ready(page, "50,5")
    tab(page, "Participant")
    press(page, "Press the buttons")
    expect(page.locator(".key.heard")).to_have_count(4)
    press(page, "In")
    press(page, "0.75 ml juice")
    expect(page.locator(".log")).to_contain_text("completed a practice dose")

    press(page, "1×")
    arm(page, "Arm run 1")
    page.get_by_label("Note", exact=True).fill(NOTE)
    press(page, "Add")
    expect(page.locator(".log .note p")).to_have_count(1)
    page.reload()
    reach(page, "RUNNING")
    expect(page.locator("#volume")).to_contain_text(re.compile(r"[1-9]\d* of 247"))
    expect(page.locator(".pupil")).to_contain_text("tracking")
    page.wait_for_function("() => document.querySelector('.mirror img').naturalWidth === 640")
    page.wait_for_function("() => document.querySelector('.lamp').getAnimations().length > 0")
    assert page.locator(".log li.note p").text_content() == NOTE
    assert page.locator(".log img, .log b").count() == 0

    press(page, "Faults ▴")
    page.get_by_role("button", name="pump-stall").click()
    press(page, "4×")
    reach(page, "STOPPED")
    expect(page.get_by_role("button", name="Reset")).to_be_disabled()
    press(page, "It is out")
    press(page, "Reset")
    reach(page, "WAITING")
    expect(page.get_by_role("button", name="Arm to go on")).to_be_disabled()
    page.locator("button.primary:enabled", has_text="Prime").click()
    press(page, "In")
    press(page, "1×")
    arm(page, "Arm to go on")

    page.get_by_label("Note", exact=True).focus()
    page.keyboard.press("Escape")
    reach(page, "STOPPED")
    expect(page.locator(".stops")).to_contain_text("Pump neutral confirmed stopped")
    press(page, "Reset")
    press(page, "64×")
    press(page, "Arm to repeat")
    expect(page.locator("li.current .about")).to_have_text("247 vol")
    press(page, "Start the scanner")
    expect(page.locator(".next")).to_contain_text("Run 2")
    latest = page.locator(".sheet tbody tr").first
    expect(latest).to_contain_text(re.compile(r"attempt 3.*247 of 247.*24 completed"))
    latest.get_by_role("textbox").fill("12")
    press(latest, "Save")

    press(page, "1×")
    arm(page, "Arm run 2")
    page.locator("#stop").click()
    reach(page, "STOPPED")
    press(page, "Reset")
    press(page, "Skip…")
    press(page, "Skip for good")
    press(page, "64×")
    page.get_by_role("button", name=re.compile("^Start (?!the scanner)")).click()
    reach(page, "FINISHED")
    expect(page.locator("#bonus")).to_contain_text(re.compile(r"\$\d+\.\d\d"))
    press(page, "It is out")
    expect(page.get_by_role("button", name="Flush juice")).to_be_disabled()  # it holds juice
    press(page, "Water is in juice")
    press(page, "Flush juice")
    expect(page.get_by_role("button", name="Flush juice")).to_have_count(0)
    press(page, "1×")
    press(page, "Export")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open the report").click()
    report = opened.value
    expect(report.locator("body")).to_contain_text('=1+1 <img src=x onerror="document.title=1">')
    assert report.locator('img[src="x"]').count() == 0
    report.close()
    press(page, "Close the visit")
    expect(page.locator(".finished")).to_contain_text("complete")
    assert console.quit() == 0

    assert [note["text"] for note in console.events("operator.note")] == [NOTE]
    assert [(e["attempt"], e["series"]) for e in console.events("operator.series")] == [(3, 12)]
    assert [e["outcome"] for e in console.events("dose.done")].count("partial") >= 1
    cells = []
    for path in console.out.rglob("*.tsv"):
        rows = list(csv.reader(path.read_text("utf-8").splitlines(), delimiter="\t"))
        assert len({len(row) for row in rows}) == 1, path
        cells += [cell for row in rows for cell in row]
    assert cells
    assert not any(cell.startswith("=") for cell in cells)


def decide(page, opener, reason, confirm):
    press(page, opener)
    page.get_by_label("Reason", exact=True).fill(reason)
    press(page.locator(".deciding"), confirm)
    expect(page.locator(".deciding")).to_have_count(0)


def save_series(page, scan, number):
    field = page.get_by_label(f"Series number of {scan}", exact=True)
    field.fill(number)
    field.press("Enter")
    expect(field).to_have_value("")


def test_a_redone_run_a_kept_run_two_left_out_and_late_series(start_console, page):
    settings = ("runs=4", "trials_per_run=2", "lead_out_s=30", "knowledge_test=true")
    settings += ("rig.tracker.kind=none",)
    console = start_console("smoke", "--simulate", *(w for s in settings for w in ("--set", s)))

    def scan(label, then):
        press(page, label)
        press(page, "Start the scanner")
        expect(page.locator(".next h3")).to_have_text(then)

    page.goto(console.address)
    open_visit(page, "01")
    press(page, "64×")
    make_ready(page, "30")
    press(page, "In")
    scan("Arm run 1", "Run 2")
    decide(page, "Redo run 1…", "Fell asleep", "Redo")
    expect(page.locator(".next")).to_contain_text("It is done again: Fell asleep")
    scan("Arm run 1", "Run 2")

    press(page, "4×")
    arm(page, "Arm run 2")
    console.until(lambda view: view["visit"]["live"]["elapsed_s"] > 15)  # in the lead-out
    console.do("stop")
    press(page, "Reset")
    press(page, "Keep the run")
    expect(page.locator(".next h3")).to_have_text("Run 3")  # a new step closes an open form
    decide(page, "Leave out remaining runs…", "Out of time", "Leave them out")
    expect(page.locator(".course .left_out .name")).to_have_text(["Run 3", "Run 4"])
    press(page, "64×")
    press(page, "Start knowledge")
    reach(page, "FINISHED")
    paid = page.locator("#bonus .value").text_content()
    press(page, "1×")
    press(page, "It is out")
    press(page, "Close the visit")

    press(page.locator(".finished"), "Open")
    press(page, "Show the runs")
    for name, number in (("run 1", "5"), ("run 1, attempt 2", "6"), ("run 2", "6")):
        save_series(page, name, number)
    expect(page.get_by_text("also another scan's")).to_have_count(2)
    save_series(page, "run 2", "7")
    page.get_by_label("Other scan").fill("T1")
    page.get_by_label("Its series number").fill("2")
    press(page, "Note it")
    expect(page.locator(".sheet tbody tr")).to_have_count(4)
    press(page, "Close the visit")
    console.reach("NO VISIT")
    assert console.quit() == 0

    def rows(pattern):
        (path,) = console.out.rglob(pattern)
        return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))

    runs = [row for row in rows("*_attempts.tsv") if row["phase"] == "run"]
    assert [(row["number"], row["status"], row["series"], row["reason"]) for row in runs] == [
        ("1", "unusable", "5", "Fell asleep"), ("1", "completed", "6", "n/a"),
        ("2", "completed", "7", "n/a"), ("3", "left_out", "n/a", "Out of time"),
        ("4", "left_out", "n/a", "Out of time"),
    ]  # fmt: skip
    assert [row["scan"] for row in rows("*_series.tsv")] == ["T1", "run 1", "run 1", "run 2"]
    assert paid == f"${float(rows('*knowledge_beh.tsv')[-1]['bonus_usd']):.2f}"
    validator = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    if not validator:
        pytest.skip("bids-validator-deno is not installed")
    said = subprocess.run([validator, console.out, "--json"], capture_output=True).stdout
    assert not [one for one in json.loads(said)["issues"]["issues"] if one["severity"] == "error"]


def test_every_button_that_starts_a_scan_says_so(start_console, page):
    changes = ("lead_in_s=600", "rig.scanner.start.send=go", "rig.tracker.kind=none")
    console = start_console("smoke", "--simulate", *(w for one in changes for w in ("--set", one)))
    page.goto(console.address)
    open_visit(page, "01")
    press(page, "16×")
    make_ready(page, "50")
    press(page, "1×")
    press(page, "In")
    expect(page.locator(".next")).to_contain_text("Arming starts the scan")
    press(page, "Arm run 1")
    reach(page, "RUNNING")
    page.keyboard.press("Escape")
    press(page, "Reset")
    expect(page.get_by_role("button", name="Arm to repeat")).to_be_visible()
    expect(page.locator(".next")).to_contain_text("Arming starts the scan")


def test_a_keyboard_box_a_crash_and_a_silent_controller(start_console, page, tmp_path):
    (tmp_path / "rig.toml").write_text(KEYBOARD_RIG)
    console = start_console(
        "smoke", "--simulate", "--rig", tmp_path / "rig.toml", "--set", "lead_in_s=600"
    )
    page.goto(console.address)
    subject = page.get_by_label("Participant ID")
    subject.press_sequentially("0555\n")  # a field map is running
    expect(page.locator("#query")).to_contain_text("“0555”")
    page.keyboard.type("5 \n")
    press(page, "No")
    subject.fill("")
    subject.press_sequentially("010\n")
    press(page, "Yes")
    expect(page.locator("header")).to_contain_text("sub-010")
    press(page, "16×")
    make_ready(page, "56", confirm=True)
    assert [line["left_ml"] for line in console.view()["visit"]["lines"]] == [54, 54]
    press(page, "1×")
    press(page, "In")
    expect(page.get_by_role("button", name="Arm run 1")).to_be_enabled()
    page.get_by_role("button", name="Arm run 1").focus()
    page.keyboard.type("5 1\n")
    console.do("note", text="nothing was armed")
    assert not console.events("phase.start")

    arm(page, "Arm run 1")
    expect(page.get_by_label("Note", exact=True)).to_be_disabled()
    press(page, "Coughed")
    expect(page.locator(".log")).to_contain_text("Coughed")

    press(page, "Faults ▴")
    page.get_by_role("button", name="crash").click()
    expect(page.locator(".unfinished")).to_contain_text("next: run 1")
    expect(page.locator(".notice.stopped")).to_contain_text("take any mouthpiece out")
    console.reach("NO VISIT")
    assert "already has a visit" in console.ask("open", subject="010")
    press(page, "Carry on")
    expect(page.locator(".next")).to_contain_text(re.compile("Run 1 ended early|STOP"))
    expect(page.locator(".next")).to_contain_text("Check on the participant")
    expect(page.locator(".log")).to_contain_text("Coughed")

    assert all(
        line["tip_named"] for line in console.view()["visit"]["lines"]
    )  # the training rig remembers

    console.kill()
    reach(page, "NO CONTACT")
    expect(page.get_by_role("button", name="Out", exact=True)).to_be_disabled()
    page.keyboard.press("Escape")
    expect(page.locator("#answer")).to_contain_text("STOP did not reach the controller")


SHORT_SEQUENTIAL = """
paradigm = "sequential"
runs = 1
trials_per_run = 2
oddball_fraction = 0
fractals = 6
lead_in_s = 0.6
fixation_s = 0.2
distal_min_s = 0.3
distal_max_s = 0.3
proximal_min_s = 0.3
proximal_max_s = 0.3
hold_s = 0.2
swallow_s = 0.2
iti_min_s = 0.3
iti_max_s = 0.3
lead_out_s = 0.6
instructions = false
tasting = "none"
ratings = false
knowledge_test = false
"""


def test_the_main_job_two_participants_in_a_row_and_a_wrong_refill(
    start_console, emulate, page, tmp_path
):
    pumps = {line: emulate("new-era") for line in ("juice", "neutral")}
    scanner = emulate("scanner", "--on-enter", "--tr", "0.6", "--volumes", "14")
    (protocol := tmp_path / "short.toml").write_text(SHORT_SEQUENTIAL)
    (rig := tmp_path / "rig.toml").write_text(
        f"scanner.port = '{scanner.port}'\nbuttons.source = 'none'\n"
        "screen.mock = true\ntracker.kind = 'none'\n"
        + "".join(
            f"lines.{line} = {{pump = 'new-era', port = '{pump.port}', syringe = 'BD 60 ml', "
            "tubing_ml = 0.1}\n"
            for line, pump in pumps.items()
        )
    )
    failed = records.Calibration(
        line="neutral", pump="new-era", diameter_mm=26.59, liquid="neutral", dose_ml=0.75,
        rate_ml_min=25, density_g_ml=1, made=wall_time(), passed=False, slope=0.5, intercept_ml=0,
    )  # fmt: skip
    card = page.locator(".next")

    def scan():
        press(page, "It is in")
        press(page, "Arm run 1")
        expect(page.locator(".headline")).to_contain_text("Start the scanner")
        scanner.press_enter()
        reach(page, "FINISHED")

    def press_highlighted(*labels):
        for label in labels:
            expect(card.locator("button.primary:enabled")).to_contain_text([label])
            card.locator("button.primary:enabled").click()

    console = start_console(protocol, "--rig", rig)
    page.goto(console.address)
    open_visit(page, "01")
    make_ready(page, "10")
    load(page, "juice", "10")  # by mistake it is neutral, and the tip still shows juice
    expect(row_of(page, "juice").get_by_role("button", name="juice", exact=True)).to_be_disabled()
    press(row_of(page, "juice"), "Prime")
    press(row_of(page, "juice"), "neutral")
    press(page, "Yes")
    expect(card).to_contain_text("neutral is barred: neutral came out of line juice")
    for line in pumps:
        load(page, line, "5", "water")
        press(row_of(page, line), "Flush")
    make_ready(page, "10")
    scan()
    expect(page.get_by_role("button", name="Close the visit")).to_be_disabled()
    press_highlighted("It is out", "Water is in juice", "Flush juice", "Water is in neutral")
    press_highlighted("Flush neutral", "Export", "Close the visit")

    records.store(state_folder(rig), failed)
    open_visit(page, "02")
    expect(card.locator(".blockers li")).to_contain_text(
        ["calibration of line neutral failed", "tube of line juice", "tube of line neutral"]
    )
    assert card.locator(".blockers").evaluate("list => list.scrollHeight <= list.clientHeight")
    card.get_by_label("Reason to overrule").fill("The balance was broken")
    press(card, "Overrule")
    for left in (1, 0):
        press_highlighted("A new tube is fitted")
        expect(card.get_by_role("button", name="A new tube is fitted")).to_have_count(left)
    make_ready(page, "10")
    scan()
    assert console.quit() == 0

    prime, flush, dose = "0.600", "0.300", "0.750"
    visits = [flush, prime, dose, flush, prime, dose]
    for line, before in (("juice", [prime, prime]), ("neutral", [prime])):
        assert re.findall(r"infused (\S+) ml", pumps[line].end()) == before + visits
    assert len(list(console.out.glob("sub-0[12]/func/*_run-1_events.tsv"))) == 2
    report = report_path(console.out, "02").read_text("utf-8")
    assert "A new tube was fitted" in report and "The balance was broken" in report


SHOCK_PLAN = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=0.5)
    for number in (1, 2, 3):
        yield Trial(number)
        yield Show(Cross(), 3, event="cue")
        yield Stimulate("shock", 3, event="us")

PARADIGM = Paradigm("own", Settings, plan)
"""


def test_a_work_up_gives_one_stimulus_for_each_yes(start_console, page, tmp_path):
    (tmp_path / "plan.py").write_text(SHOCK_PLAN)
    console = start_console(tmp_path / "plan.py", "--simulate")
    console.open("01")
    page.goto(console.address)
    press(page, "16×")
    press(page.locator(".next"), "They are on")
    press(page.locator(".next"), "Show the work-up")
    page.get_by_label("Level to try").fill("1 mA")
    expect(page.get_by_role("button", name="Give one stimulus…")).to_be_enabled()
    for _ in range(3):
        page.keyboard.press("Enter")
    expect(page.locator("#query")).to_contain_text("Is shock set to “1 mA”?")
    page.get_by_label("Level to try").fill("9 mA")
    expect(page.locator("#query")).to_have_count(0)
    page.get_by_label("Level to try").fill("1 mA")
    page.keyboard.press("Enter")
    assert console.events("workup.try") == []
    page.get_by_role("button", name="Yes").dblclick()
    expect(page.get_by_label("Level to try")).to_have_value("")
    page.get_by_label("Rating of").fill("7")
    press(page, "Note the rating")
    expect(page.locator(".workup tbody tr")).to_have_text(["11 mA7"])
    press(page, "Use 1 mA…")
    press(page, "Yes")
    press(page, "Arm run 1")
    press(page, "Start the scanner")
    reach(page, "FINISHED")
    tab(page, "Runs")
    expect(page.locator(".sheet")).to_contain_text("3 completed")
    assert len(console.events("stimulus.sent")) == 4
    press(page, "They are off")
    press(page, "Close the visit")
    expect(page.get_by_label("Participant ID")).to_be_visible()

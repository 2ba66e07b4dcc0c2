"""A scan day in Chromium, by the controls that an operator uses."""

import csv
import re

import pytest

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
    for line in ("juice", "neutral"):
        row = page.locator(f'tr[data-key="{line}"]')
        row.get_by_role("textbox").fill("50,5")
        press(row, "Loaded")
        expect(page.locator(".next")).to_contain_text(f"Line {line} is not primed")
        press(row, "Prime")
        press(row, line)
        expect(row.get_by_role("img", name="ok")).to_be_visible()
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
    page.locator("button.primary", has_text="Prime").click()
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
    press(page, "Start the scanner")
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
    expect(page.locator(".finished")).to_contain_text("sub-007")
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


def test_a_keyboard_box_a_crash_and_a_silent_controller(start_console, page, tmp_path):
    (tmp_path / "rig.toml").write_text(KEYBOARD_RIG)
    console = start_console(
        "smoke", "--simulate", "--rig", tmp_path / "rig.toml", "--set", "lead_in_s=600"
    )
    page.goto(console.address)
    subject = page.get_by_label("Participant ID")
    subject.press_sequentially("05551\n")  # a field map is running
    expect(subject).to_have_value("0")
    expect(page.locator("#answer")).to_contain_text("kept out")
    press(page.locator(".keypad"), "5")
    expect(subject).to_have_value("05")
    press(page, "Open the visit")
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
    console.reach("NO VISIT")
    assert "already has a visit" in console.ask("open", subject="05")
    press(page, "Carry on")
    expect(page.locator(".next")).to_contain_text(re.compile("Run 1 ended early|STOP"))
    expect(page.locator(".log")).to_contain_text("Coughed")

    console.kill()
    reach(page, "NO CONTACT")
    expect(page.get_by_role("button", name="Out", exact=True)).to_be_disabled()
    page.keyboard.press("Escape")
    expect(page.locator("#answer")).to_contain_text("STOP did not reach the controller")

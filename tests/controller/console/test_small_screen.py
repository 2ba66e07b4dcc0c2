"""The page at 1024 × 768, and what the operator types about the scans."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect

PLAN = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=1)
    yield Trial(1)
    yield Show(Cross(), 3)
    yield Deliver("juice", 0.5, event="us")
    yield Stimulate("shock", event="shock")
    yield Show(Cross(), 90)

PARADIGM = Paradigm("both", Settings, plan)
"""
# Whether all of an element is on the screen, under nothing else, and cut off by no panel.
IN_FULL_VIEW = """element => {
  const { left, right, top, bottom, width, height } = element.getBoundingClientRect();
  const [x, y] = [left + width / 2, top + height / 2];
  return [[left + 2, y], [right - 2, y], [x, top + 2], [x, bottom - 2]]
    .every((point) => element.contains(document.elementFromPoint(...point)));
}"""


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def turn_once(console, key):
    """The work-up's turn, once the view has caught up with the stimulator's `key`."""
    view = console.until(lambda view: view["visit"]["stimulators"][0][key] in ("on", 1))
    return view["visit"]["work_up_turn"]


def hidden(page, *selectors):
    return [one for one in selectors if not page.locator(one).first.evaluate(IN_FULL_VIEW)]


def test_all_is_in_view_and_nothing_typed_about_a_scan_is_lost(start_console, page, tmp_path):
    always = "#stop", "#state", ".headline", ".who", "#mouthpiece", ".stimulator .switch"
    (tmp_path / "plan.py").write_text(PLAN)
    console = start_console(tmp_path / "plan.py", "--simulate")
    console.open("pilot0123456789")
    console.do("speed", times=64)
    console.do("refill", line="juice", ml="30")
    console.do("prime", line="juice")
    console.do("tip", line="juice", liquid="juice")
    console.do("mouthpiece", inserted=True)
    console.do("electrodes", stimulator="shock", on=True)
    for step, awaited in (("try_level", "electrodes"), ("choose_level", "given")):
        console.do(step, stimulator="shock", level="2 mA", turn=turn_once(console, awaited))
    page.set_viewport_size({"width": 1024, "height": 768})
    page.goto(console.address)
    button(page, "Work-up").click()
    assert hidden(page, *always, ".workup table", ".workup form:has([name=reason])") == []

    button(page, "Arm run 1").click()
    console.reach("ARMED")
    console.do("speed", times=4)
    button(page, "Start the scanner").click()
    page.get_by_label("Series number of run 1").fill("12")
    console.do("fault", name="tracker-lost")
    expect(button(page, "Seen")).to_be_visible()
    expect(page.locator("#state")).to_have_text("RUNNING")
    assert hidden(page, *always, ".pinned button") == []
    console.do("speed", times=64)
    expect(page.locator("#state")).to_have_text("FINISHED")
    expect(page.get_by_label("Series number of run 1")).to_have_value("12")
    assert hidden(page, *always, ".pinned button") == []

    for label in ("They are off", "It is out", "Close the visit"):
        button(page.locator(".next"), label).click()
    expect(page.locator("#query")).to_contain_text("not saved: “12”")
    button(page, "No").click()
    page.locator("button.primary", has_text="Save").click()
    expect(page.locator(".series strong")).to_have_text(["12"])

    for name, number in (("T!", "2"), ("Slip", "3")):
        page.get_by_label("Other scan").fill(name)
        page.get_by_label("Its series number").fill(number)
        button(page, "Note it").click()
        expect(page.get_by_label("Other scan")).to_have_value("")
    page.locator("tr", has_text="T!").get_by_text("Change…").click()
    page.get_by_label("Name of scan 1").fill("T1")
    button(page, "Rename").click()
    expect(page.locator(".deciding")).to_have_count(0)
    page.locator("tr", has_text="Slip").get_by_text("Change…").click()
    button(page, "Remove").click()
    button(page, "Yes").click()
    expect(page.locator(".series strong")).to_have_text(["12", "2"])
    button(page, "Close the visit").click()
    expect(page.get_by_role("link", name="Report")).to_be_visible()
    (table,) = console.out.rglob("*_series.tsv")
    text = table.read_text("utf-8")
    assert "T1" in text and "12" in text and "T!" not in text and "Slip" not in text

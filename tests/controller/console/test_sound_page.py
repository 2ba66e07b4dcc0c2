"""The sound's level check, in Chromium."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_run_is_armed_only_after_a_sound_was_played_and_its_level_confirmed(start_console, page):
    console = start_console("threat", "--simulate", "--set", "instructions=false")
    console.open("01")
    page.goto(console.address)
    card = page.locator(".panel.next")

    def button(name):
        return card.get_by_role("button", name=name, exact=True)

    expect(button("Arm acquisition 1")).to_be_disabled()
    expect(button("The level is right")).to_be_disabled()
    button("Play noise").click()
    expect(button("The level is right")).to_be_enabled()
    card.get_by_label("Dial or meter").fill("<b>6</b>")
    button("The level is right").click()
    expect(button("Arm acquisition 1")).to_be_enabled()
    expect(page.get_by_text("Setting: <b>6</b>")).to_be_visible()


EVERYTHING = """
from paradigms.api import *

def plan(settings, subject):
    yield Run("run", 1, tr_s=1)
    yield Trial(1)
    yield Show(Cross(), 2)
    yield Play("high")
    yield Stimulate("shock")
    yield Deliver("juice", 0.5)

PARADIGM = Paradigm(
    "own", Settings, plan, sounds=lambda _: {"high": tone(880, 1), "low": tone(220, 1)}
)
"""


def test_a_long_list_of_things_to_do_has_no_line_on_another(start_console, page, tmp_path):
    (plan := tmp_path / "own.py").write_text(EVERYTHING)
    console = start_console(str(plan), "--simulate")
    console.open("01")
    page.goto(console.address)
    rows = page.locator(".panel.next .blockers li")
    expect(rows.filter(has_text="sound level")).to_have_count(1)
    assert rows.count() >= 4
    assert not any(rows.evaluate_all("all => all.map(li => li.scrollHeight > li.clientHeight + 1)"))
    page.get_by_role("button", name="Preflight").click()
    words = page.locator(".checks li > span", has_text="sound level")
    assert words.bounding_box()["width"] > 200

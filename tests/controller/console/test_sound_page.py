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

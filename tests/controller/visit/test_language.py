"""Whole visits in another language, and on a two-button box."""

import json
import re
from pathlib import Path

import pytest

from controller.bus.messages.visit import Flip
from controller.journal.files import journals, read_journal
from controller.journal.history import History
from controller.visit.opening.person import Person
from controller.visit.opening.stored_code import protocol_to_resume
from devices.display.scene import Text
from paradigms.analysis.reading.protocols import read_protocols
from paradigms.loading.catalogue import load_protocol
from paradigms.plan.paradigm import Subject
from tests.devices.display.test_lettering import JAPANESE_FONT

SHORT = ("runs=1", "trials_per_run=2", "oddball_fraction=0", "fractals=6", "iti_max_s=8")
TWO_BUTTONS = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", mock = true}
lines.neutral = {pump = "new-era", syringe = "BD 60 ml", mock = true}
scanner.mock = true
buttons = {mock = true, keys = ["1", "2"]}
tracker.kind = "none"
screen.mock = true
"""
OWN = """
from paradigms.api import *

TEXTS = Texts("own")
HELLO = TEXTS.add("hello", "You get {amount} and {liquid}.")
BYE = TEXTS.add("bye", "Bye")
LAST_SCREEN = Text(BYE)

class Nothing(Settings):
    pass

def plan(settings, subject):
    yield Phase("only")
    yield from instruct(HELLO(amount=money(2, "€"), liquid=liquid_name("Tea")))
    yield from rate(Scene(), Scale(("1", "2", "3")), 0)
    answer = yield Ask(Text("?"), (1, 2))
    yield Show(Text("RARE") if answer.key == 1 else Scene(), 1)
    yield Show(LAST_SCREEN, 1)

PARADIGM = Paradigm("own", Nothing, plan, texts=TEXTS, liquid_names=lambda _: ["Tea"])
"""


def sets(*assignments):
    return [part for one in assignments for part in ("--set", one)]


def shown(out):
    events = (event for path in journals(out / "sourcedata/sub-01") for event in read_journal(path))
    flips = [event for event in events if isinstance(event, Flip)]
    return [text.text for flip in flips for text in flip.scene.find(Text)]


def table(out, name):
    heading, *rows = next(out.glob(f"sub-01/beh/*{name}*.tsv")).read_text("utf-8").splitlines()
    return [dict(zip(heading.split("\t"), row.split("\t"), strict=True)) for row in rows]


def edit(path, *pairs):
    text = path.read_text("utf-8")
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, "utf-8")


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "two.toml").write_text(TWO_BUTTONS)
    return tmp_path / "two.toml"


def test_a_german_visit_on_two_buttons_goes_on_without_its_file(pavctl, tmp_path, rig):
    pavctl("init", tmp_path, "--language", "de")
    edit(tmp_path / "de.toml", ('"Schlucken"', '"Jetzt schlucken"'))
    out, protocol = tmp_path / "data", (tmp_path / "protocol.toml", *sets(*SHORT, "currency=€"))
    for command in ("plan", "check"):
        assert "buttons, and the rig has" not in str(pavctl(command, *protocol, "--rig", rig))
    simulate = ("simulate", *protocol, "--rig", rig, "--subject", "01", "--out", out)
    assert pavctl(*simulate, "--fault", "scanner-stops@1:3").code == 1

    edit(tmp_path / "de.toml", ('"Jetzt schlucken"', '"Anders"'), ("{runs}", ""))
    folder = out / "sourcedata/sub-01"
    stored = protocol_to_resume(folder, History.read(folder)).wording  # as the console resumes
    assert (stored.texts["sequential.swallow"], stored.two_buttons) == ("Jetzt schlucken", True)
    done = pavctl(*simulate, "--json")
    assert "keeps the wording" in done.err
    assert pavctl(*simulate[:-3], "02", "--out", out).code == 2

    texts, last = set(shown(out)), table(out, "knowledge")[-1]
    assert {"Bitte warten Sie.", "Jetzt schlucken", "Weiter mit Taste 2."} <= texts
    assert "Die Messung beginnt gleich.\nBitte liegen Sie still." in texts
    assert not {"Please wait.", "Anders", "Swallow"} & texts
    assert json.loads(done.out)["payment"] == f"€{float(last['payout']):.2f}"
    assert "bonus_usd" not in last


def test_two_buttons_give_the_ratings_that_three_do(pavctl, tmp_path, rig):
    """Without noise, the simulated participant's hunger is at +0.5 of the scale, give or take."""
    quiet = sets(*SHORT, "mock.noise=0", "tasting=none", "knowledge_test=false", "wording=de")
    assert pavctl("simulate", *quiet, "--rig", rig, "--subject", "01", "--out", tmp_path).code == 0
    rows = table(tmp_path, "baseline") + table(tmp_path, "appetite")
    assert any(int(row["rating"]) < int(row["start"]) for row in rows)  # by way of the right end
    assert next(int(row["rating"]) for row in rows if row["item"] == "juice") > 0


def test_a_labs_paradigm_has_its_file_written_and_used(pavctl, tmp_path, rig):
    (tmp_path / "own.py").write_text(OWN, "utf-8")
    assert pavctl("init", tmp_path, "--paradigm", tmp_path / "own.py").code == 0
    edit(tmp_path / "protocol.toml", ("# wording", "wording"))
    edit(tmp_path / "wording.toml", ("You get", "Voici"), ('"Bye"', '"Adieu"'), ('"Tea"', '"thé"'))
    out = tmp_path / "data"
    done = pavctl(
        "simulate", tmp_path / "protocol.toml", "--rig", rig, "--subject", "01", "--out", out
    )
    assert done.code == 0, done.err
    assert {"Voici €2.00 and thé.", "Adieu", "1: move      2: confirm"} <= set(shown(out))


def test_letters_that_the_font_lacks_are_refused_before_the_visit(pavctl, tmp_path, rig):
    (own := tmp_path / "own.py").write_text(OWN.replace("RARE", "飲む"), "utf-8")
    (tmp_path / "w.toml").write_text('keep_english = true\nscreens.please_wait = "待つ"', "utf-8")
    visit = ("--subject", "01", "--out", tmp_path / "data")
    for protocol, letters in (
        ((own,), "む 飲"),
        (("smoke", *sets(f"wording='{tmp_path / 'w.toml'}'")), "つ 待"),
    ):
        for command, code in ((("plan",), 2), (("check",), 1), (("run", *visit), 2)):
            done = pavctl(*command, *protocol, "--rig", rig)
            assert done.code == code
            assert f"lacks these letters: {letters}." in " ".join((done.out + done.err).split())
    assert not (tmp_path / "data").exists()


@pytest.mark.skipif(not JAPANESE_FONT.exists(), reason="fonts-vlgothic is not installed")
def test_a_font_is_found_beside_the_rig_file(pavctl, tmp_path, rig):
    (own := tmp_path / "own.py").write_text(OWN.replace("RARE", "飲む"), "utf-8")
    rig.write_text(TWO_BUTTONS + 'screen.font = "gothic.ttf"')
    assert "gothic.ttf does not exist" in pavctl("plan", own, "--rig", rig).err
    Path(tmp_path / "gothic.ttf").symlink_to(JAPANESE_FONT)
    assert pavctl("plan", own, "--rig", rig).code == 0


def test_a_translation_that_would_cover_the_hint_is_refused(pavctl, tmp_path):
    for lines, code in ((14, 0), (15, 2)):
        text = "\\n".join(["Zeile"] * lines)
        (tmp_path / "w.toml").write_text(f'keep_english = true\nsequential.pictures = "{text}"')
        done = pavctl("plan", *sets(*SHORT, f"wording='{tmp_path / 'w.toml'}'"))
        assert done.code == code
    assert "15 lines" in done.err


def test_a_translation_that_would_leave_a_narrow_screen_is_refused(pavctl, tmp_path):
    (path := tmp_path / "w.toml").write_text(
        f'keep_english = true\nsequential.swallow = "{"Ш" * 36}"', "utf-8"
    )
    for width_px, code in ((1280, 0), (960, 2)):
        done = pavctl("plan", "smoke", *sets(f"wording='{path}'", f"rig.screen.{width_px=}"))
        assert done.code == code
    assert "too wide" in done.err


def test_another_wording_is_named_as_another_protocol(pavctl, tmp_path):
    pavctl("init", tmp_path)
    out, short = tmp_path / "data", sets("trials_per_run=2", "fractals=6")
    for subject, wording in (("01", f"'{tmp_path / 'wording.toml'}'"), ("02", "de")):
        visit = ("--subject", subject, "--session", "1", "--out", out)
        assert pavctl("simulate", "smoke", *short, *sets(f"wording={wording}"), *visit).code == 0
    [warning] = read_protocols(out, "sequential", [("01", "1"), ("02", "1")]).pooled(False)
    assert "wording file is none for sub-01_ses-1, but " in warning
    same = load_protocol("smoke", {"trials_per_run": 2, "fractals": 6})
    doubts = {who: Person(out, Subject(who, session="2"), same).warnings() for who in ("01", "02")}
    assert doubts["01"] == []
    assert "wording" in doubts["02"][0].message


def test_the_manuals_examples_work(pavctl, tmp_path):
    manual = (Path(__file__).parents[3] / "docs/language.md").read_text("utf-8")
    blocks = re.findall(r"```\w+\n(.*?)```", manual, re.S)
    for name, sign in (("tea.py", "PARADIGM"), ("w.toml", "[screens]")):
        (tmp_path / name).write_text(next(block for block in blocks if sign in block), "utf-8")
    assert pavctl("plan", *sets(*SHORT, f"wording='{tmp_path / 'w.toml'}'")).code == 0
    pavctl("init", tmp_path, "--paradigm", tmp_path / "tea.py", "--language", "de")
    pavctl("simulate", tmp_path / "protocol.toml", "--subject", "01", "--out", tmp_path / "data")
    assert {"A cup of tea costs 1,50\xa0$.", "Weiter mit Taste 3."} <= set(shown(tmp_path / "data"))

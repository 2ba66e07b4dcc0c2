"""One file replaces all that the participant reads."""

import re

import msgspec
import pytest
import tomlkit

from devices.display.scene import Marker, Scale, Scene, Text
from labfiles.errors import BadInput
from paradigms.loading.catalogue import BUILT_IN, load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.screens import rate
from paradigms.plan.steps import Answer
from paradigms.walking.answers import silent
from paradigms.walking.walk import dry_walk, outline_of
from paradigms.wording.files import SHIPPED, phrases_of, wording_text
from paradigms.wording.phrases import Texts, Wording, money

PARADIGMS = sorted(set(BUILT_IN.values()))
WHO = Subject("01")


def wanted(name):
    protocol = load_protocol(name)
    return phrases_of(protocol.paradigm, protocol.settings)


def steps(protocol, *way):
    return list(dry_walk(protocol.plan(WHO), *way))


def texts_in(walked):
    items = {item for phase in outline_of(walked) for shown in phase.writing for item in shown}
    words = [(i.text,) if isinstance(i, Text) else (*i.labels, i.low, i.high) for i in items]
    return {text for some in words for text in some}


@pytest.fixture
def edited(tmp_path):
    """Loads `sequential` with the English file, in which one text was replaced."""

    def load(old, new, encoding="utf-8"):
        text = wording_text(wanted("sequential"))
        assert old in text
        (tmp_path / "own.toml").write_text(text.replace(old, new), encoding)
        (tmp_path / "protocol.toml").write_text('wording = "own.toml"')
        return load_protocol(str(tmp_path / "protocol.toml"))

    return load


@pytest.mark.parametrize("name", sorted({*PARADIGMS} - {"trials"}))  # its words are the lab's own
def test_no_english_is_left_once_every_text_of_the_file_is_replaced(name, tmp_path):
    tables = {
        table: {
            key: "жж " + " ".join(re.findall("{.*?}", phrase)) for key, phrase in phrases.items()
        }
        for table, phrases in wanted(name).items()
    }
    (tmp_path / "own.toml").write_text(tomlkit.dumps(tables), "utf-8")
    protocol = load_protocol(name, {"wording": str(tmp_path / "own.toml")})
    shown = texts_in(steps(protocol)) | texts_in(steps(protocol.for_buttons(2), silent))
    assert [text for text in shown if re.search("[A-Za-z]", text)] == []
    assert len([text for text in shown if "жж" in text]) > 3
    msgspec.json.encode(list(shown))  # a phrase that was not called could not be journalled


@pytest.mark.parametrize("name", PARADIGMS)
def test_the_file_as_written_changes_no_step_and_the_shipped_ones_are_whole(name, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text(wording_text(wanted(name)), "utf-8")
    assert steps(load_protocol(name, {"wording": str(path)})) == steps(load_protocol(name))
    for language in SHIPPED:
        path.write_text(text := wording_text(wanted(name), language), "utf-8")
        shipped = load_protocol(name, {"wording": language}).wording
        assert load_protocol(name, {"wording": str(path)}).wording == shipped
        assert "model-translated" in text.splitlines()[0]


def test_amounts_and_liquids_are_as_the_participant_writes_them():
    german = load_protocol("sequential", {"wording": "de", "currency": "€"})
    assert {"0,25\xa0€", "Bitte probieren Sie: Apfelsaft", "Wasser"} <= texts_in(steps(german))
    assert "apple juice" in steps(german)[0][2].brief  # the operator's name for it
    with Wording({"screens.money": "{amount:.0f}{currency}"}).applied():
        assert money(300, "円") == "300円"
    assert money(1.5, "$") == "$1.50"


def test_two_plans_that_take_turns_keep_their_own_language():
    german, english = load_protocol("smoke", {"wording": "de"}), load_protocol("smoke")
    pairs = zip(dry_walk(german.plan(WHO)), dry_walk(english.plan(WHO)), strict=True)
    assert [texts_in(one) for one in zip(*pairs, strict=True)] == [{"Schlucken"}, {"Swallow"}]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("come: {runs}", "come: 4", "sequential.task lacks the placeholder {runs}"),
        ("{runs}", "{Läufe}", "wrong placeholder {Läufe}. Use {runs}"),
        ("{runs}", "{runs.real}", "wrong placeholder {runs.real}"),
        ("{runs}", "{runs:s}", "wrong placeholder {runs:s}"),
        ("{runs}", "{runs:.1f}", "wrong placeholder {runs:.1f}"),
        ("{limit}", "{limit:.2f}", "wrong placeholder {limit:.2f}"),
        ("{runs}", "{runs", "stray brace"),
        ('"Swallow"', '"Swallow {}"', "wrong placeholder {}. Remove it"),
        ('"Swallow"', '" "', "swallow is empty"),
        ('"Swallow"', "3", "swallow is 3"),
        ("swallow =", "swalow =", "unknown key 'sequential.swalow'. Did you mean 'swallow'"),
        ("[screens]", "[screen]", "unknown table [screen]. Did you mean 'screens'"),
        ("[screens]", "", "unknown key 'please_wait'"),
        ('"apple juice" =', '"appel juice" =', "[liquids] lacks apple juice"),
        ("format = 1", "format = 2", "Upgrade pavctl"),
        ("= false", '= "no"', "Write true or false"),
    ],
)
def test_a_slip_is_refused_by_its_key(edited, old, new, message):
    with pytest.raises(BadInput, match=f"(?s)own.toml.*{re.escape(message)}"):
        edited(old, new)


def test_only_unicode_is_read_since_code_pages_look_alike(edited):
    for encoding in ("utf-8-sig", "utf-16"):
        protocol = edited('"Swallow"', '"Połknij"', encoding)
        assert protocol.wording.texts["sequential.swallow"] == "Połknij"
    for word, encoding in (("Połknij", "cp1250"), ("飲み込む", "shift_jis"), ("Глотай", "cp1251")):
        with pytest.raises(BadInput, match="UTF-8"):
            edited('"Swallow"', f'"{word}"', encoding)


def test_a_file_may_keep_the_english_of_what_it_leaves_out(tmp_path):
    (path := tmp_path / "own.toml").write_text('keep_english = true\nsequential.swallow = "Gulp"')
    shown = texts_in(steps(load_protocol("sequential", {"wording": str(path)})))
    assert {"Gulp", "How hungry are you?"} <= shown


def test_on_two_buttons_the_marker_wraps_round():
    scale = Scale(("a", "b", "c"))
    with Wording(two_buttons=True).applied():
        plan = rate(Scene(), scale, 1)
        asked = [next(plan), plan.send(Answer(1, 1)), plan.send(Answer(1, 1))]
        with pytest.raises(StopIteration) as end:
            plan.send(Answer(2, 1))
    assert [ask.scene.find(Marker)[0].x for ask in asked] == [0, 0.45, -0.45]
    assert {ask.keys for ask in asked} == {(1, 2)}
    assert end.value.value == (0, 3)


@pytest.mark.parametrize(("key", "text"), [("Big", "a"), ("one", "a"), ("two", "{} left")])
def test_a_text_that_no_file_could_name_is_refused_when_it_is_declared(key, text):
    (texts := Texts("own")).add("one", "a")
    with pytest.raises(ValueError, match=key):
        texts.add(key, text)


def test_a_labs_own_setting_called_wording_stays_its_own(tmp_path):
    (path := tmp_path / "own.py").write_text(
        "from paradigms.api import *\n"
        "class Own(Settings):\n    wording: str = 'formal'\n"
        "def plan(s, _):\n    yield Phase('a')\n    yield Show(Text(s.wording), 1)\n"
        "PARADIGM = Paradigm('own', Own, plan)"
    )
    assert texts_in(steps(load_protocol(str(path), {"wording": "casual"}))) == {"casual"}


def test_an_option_needs_its_texts_only_when_it_is_on(tmp_path):
    german = SHIPPED["de"].read_text(encoding="utf-8")
    older = re.sub(r"(?m)^(task_with_ratings|expect|revaluation|probe) = .*\n", "", german)
    (path := tmp_path / "older.toml").write_text(older, encoding="utf-8")
    assert load_protocol("sequential", {"wording": str(path)}).wording.texts
    with pytest.raises(BadInput, match="lacks task_with_ratings, expect\\."):
        load_protocol("sequential", {"wording": str(path), "expectancy": True})

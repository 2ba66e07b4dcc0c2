"""Reading and writing the file that replaces what the participant reads."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from labfiles.errors import BadInput
from labfiles.settings import Settings, check_format, read_toml
from labfiles.text import encoding_of, read_bytes, read_text
from paradigms.plan.paradigm import Paradigm
from paradigms.wording.phrases import LIQUIDS, SCREENS, Phrase, Texts, Wording, placeholders

FORMAT = 1
SHIPPED = {path.stem: path for path in sorted((Path(__file__).parent / "languages").glob("*.toml"))}
_KEEP_ENGLISH = "keep_english"
_MOST_PROBLEMS = 8

_Tables = dict[str, dict[str, Phrase]]


class BadWording(BadInput):
    """The wording file cannot be used. A visit that has begun does not need it."""


def phrases_of(paradigm: Paradigm[Any], settings: Settings) -> _Tables:
    """All that a wording file must hold for this protocol, by table and key."""
    own = [paradigm.texts] if isinstance(paradigm.texts, Texts) else paradigm.texts
    tables: _Tables = {}
    for texts in (SCREENS, *own):
        tables.setdefault(texts.table, {}).update(texts.phrases)
    for name in paradigm.liquid_names(settings):
        tables.setdefault(LIQUIDS, {})[name.lower()] = phrase = Phrase(name)
        phrase.key, phrase.note = f"{LIQUIDS}.{name.lower()}", ""
    return tables


def find_wording(typed: object, folder: Path) -> Path:
    """The file that a protocol's `wording` names: the lab's own, or else one that we ship."""
    if not (isinstance(typed, str) and typed.strip()):
        raise BadInput(f"wording is {typed!r}.", 'Name a file, as in: wording = "de.toml"')
    path = folder / typed.strip()
    return path if path.is_file() else SHIPPED.get(typed.strip().lower(), path)


def read_wording(
    path: Path, wanted: _Tables, other_tables: Collection[str] = (), off: Collection[str] = ()
) -> Wording:
    """The `wanted` texts that it changes. It may also serve the paradigms of `other_tables`.

    `off` names the settings that are off, whose texts it may lack.
    """
    try:
        if encoding_of(read_bytes(path, 1)) == "cp1252":
            # Any other code page would pass for this one, and show the participant wrong letters.
            raise BadInput(f"{path} is not saved as Unicode.", "Save it with the encoding UTF-8.")
        given = read_toml(path)
        check_format(given.pop("format", FORMAT), FORMAT, path)
    except BadInput as error:
        raise BadWording(error.cause, error.remedy) from None
    if problems := list(_problems(given, wanted, {*other_tables, LIQUIDS}, set(off))):
        more = [f"There are {len(problems) - _MOST_PROBLEMS} more."]
        shown = problems[:_MOST_PROBLEMS] + more * (len(problems) > _MOST_PROBLEMS)
        raise BadWording(f"{path}: " + "\n  ".join(shown))
    texts = (
        (phrase, unicodedata.normalize("NFC", given[table][key].strip("\n")))
        for table, phrases in wanted.items()
        for key, phrase in phrases.items()
        if key in given.get(table, ())
    )
    return Wording({phrase.key: text for phrase, text in texts if text != phrase.english})


def _problems(
    given: dict[str, Any], wanted: _Tables, other_tables: set[str], off: set[str]
) -> Iterator[str]:
    if not isinstance(keep_english := given.pop(_KEEP_ENGLISH, False), bool):
        yield f"{_KEEP_ENGLISH} is {keep_english!r}. Write true or false, without quotes."
    for table, texts in given.items():
        if not isinstance(texts, dict):
            yield f"unknown key '{table}'. Put each text under its table, such as [screens]."
        elif table not in wanted and table not in other_tables:
            yield f"unknown table [{table}]. {_suggest(table, wanted)}"
        elif table in wanted:
            for key, text in texts.items():
                if key in wanted[table]:
                    if flaw := _flaw(text, wanted[table][key]):
                        yield f"{table}.{key} {flaw}"
                elif table != LIQUIDS:  # which may name the liquids of other protocols
                    yield f"unknown key '{table}.{key}'. {_suggest(key, wanted[table])}"
    for table, phrases in wanted.items():
        texts = given.get(table, {})
        shown = [
            key
            for key, one in phrases.items()
            if not (one.only_with and off.issuperset(one.only_with))
        ]
        if missing := [key for key in shown if isinstance(texts, dict) and key not in texts]:
            if keep_english:
                continue
            key = missing[0] if missing[0].isidentifier() else f'"{missing[0]}"'
            yield (
                f'[{table}] lacks {", ".join(missing)}. Add a line there, as in {key} = "...", '
                f"or write {_KEEP_ENGLISH} = true at the top."
            )


def _suggest(typed: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(typed, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Use one of: {', '.join(known)}."


def _flaw(text: object, phrase: Phrase) -> str | None:
    """Why this cannot stand for the phrase, with the remedy."""
    if not isinstance(text, str):
        return f'is {text!r:.40}. Give a text in "quotes".'
    if not text.strip():
        return f"is empty. Translate: {phrase.english!r:.80}"
    try:
        used, needed = placeholders(text), placeholders(phrase.english)
    except ValueError:
        return "has a stray brace. Close the placeholder, or write {{ and }} for the signs."
    usual = {name: min(spellings) for name, spellings in needed.items()}
    for name, spellings in used.items():
        allowed = set(map(_any_decimals, needed.get(name, ())))
        if wrong := sorted(one for one in spellings if _any_decimals(one) not in allowed):
            remedy = f"Use {' and '.join(usual.values())}, untranslated." if usual else "Remove it."
            return f"has the wrong placeholder {wrong[0]}. {remedy}"
    if lacking := [usual[name] for name in needed if name not in used]:
        return f"lacks the placeholder {' and '.join(lacking)}. Put it where the value belongs."
    return None


def _any_decimals(placeholder: str) -> str:
    return re.sub(r":\.[0-9]f}", ":.0f}", placeholder)


def wording_text(wanted: _Tables, language: str | None = None) -> str:
    """A whole wording file, in English or a shipped `language` with the English beside it."""
    import tomlkit

    if language and language not in SHIPPED:
        raise BadInput(
            f"pavctl ships no wording '{language}', only {', '.join(SHIPPED)}.",
            "Leave the language out, and translate wording.toml.",
        )
    translated = read_toml(SHIPPED[language]) if language else {}

    lines = [
        *(read_text(SHIPPED[language]).splitlines()[:1] if language else ()),  # who translated it
        "# All that the participant reads. Name this file in the protocol, with the key `wording`.",
        "# Change the texts, and keep the keys and each {placeholder}. \\n starts a new line.",
        "# Save it as UTF-8. See docs/language.md.",
        "",
        f"format = {FORMAT}",
        f"{_KEEP_ENGLISH} = false  # true shows a text that is missing here in English",
    ]
    for table, phrases in wanted.items():
        lines += ["", f"[{table}]"]
        for key, phrase in phrases.items():
            text = translated.get(table, {}).get(key, phrase.english)
            lines += [f"# {line}" for line in phrase.note.splitlines()]
            if text != phrase.english:
                lines.append(f"# {tomlkit.string(phrase.english).as_string()}")
            lines.append(tomlkit.dumps({key: text}).rstrip("\n").replace("\xa0", "\\u00a0"))
    return "\n".join(lines) + "\n"

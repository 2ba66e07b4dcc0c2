"""Settings from TOML files and the command line, validated with errors a person can act on."""

import difflib
import re
import tomllib
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from labfiles.errors import BadInput
from labfiles.text import decoded, read_bytes

_DECIMAL_COMMA = re.compile(r"(?m)^([ \t]*[\w.-]+[ \t]*=[ \t]*[-+]?)(\d+),(\d+)(?=[ \t]*(#|$))")
_MOST_KEY_PARTS = 50
_KEY_PART = r"""(?:(?<![\w-])[\w-]++|"(?:[^"\\\n]|\\.){0,200}+"|'[^'\n]{0,200}+')"""
_DEEP_KEY = re.compile(rf"(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{{_MOST_KEY_PARTS}}}")


class Settings(BaseModel):
    """Base of all settings: frozen, with no unknown keys and no NaN."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        wanted = cls.model_fields[info.field_name or ""].annotation
        options = typing.get_args(wanted) or (wanted,)
        if isinstance(value, bool) and bool not in options and wanted is not Any:
            raise ValueError("true and false do not fit here")
        if isinstance(value, str) and typing.get_origin(wanted) is typing.Literal:
            return value.strip().lower() if value not in options else value
        return value


S = TypeVar("S", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    """The file's tables, with keys in lower case."""
    return toml_of(read_bytes(path, limit_mb=1), path)


def toml_of(content: bytes, path: Path) -> dict[str, Any]:
    """The tables of a file that has been read already."""
    if not (text := decoded(content, path)).strip():
        raise BadInput(f"{path} is empty. Was it saved? `pavctl init` writes files to start from.")
    return parse_toml(text, str(path))


def parse_toml(text: str, where: str) -> dict[str, Any]:
    def with_point(match: re.Match[str]) -> str:
        start, whole, part = match.group(1, 2, 3)
        if len(part) == 3 and whole != "0":
            raise BadInput(
                f"{where}: '{match[0].strip()}' is ambiguous. "
                f"Write {whole}.{part} or {whole}{part}."
            )
        return f"{start}{whole}.{part}"

    if _DEEP_KEY.search(text):  # the parser's time and memory grow with the square of its parts
        raise BadInput(
            f"{where} has a key of over {_MOST_KEY_PARTS} parts.", "Is it the right file?"
        )
    text = _DECIMAL_COMMA.sub(with_point, text.replace("\xa0", " "))
    try:
        return _lower_keys(tomllib.loads(text), where)
    except RecursionError:
        raise BadInput(f"{where} is nested too deeply to be a settings file.") from None
    except ValueError as error:
        raise BadInput(f"{where}: {error}. {_toml_remedy(text, str(error))}") from None


def _toml_remedy(text: str, complaint: str) -> str:
    found = re.search(r"at line (\d+)", complaint)
    line = text.split("\n")[int(found[1]) - 1] if found else ""
    if re.search(r'''=\s*"[^"]*"[^"#]*"''', line) and "after a statement" in complaint:
        return 'Write a straight quote inside a text as \\".'
    if "Illegal character '\\n'" in complaint:
        return "Close the quotes on the same line. Inside a text, \\n starts a new line."
    if re.search("[“”„‘’]", line):
        return 'Use straight quotes ("), not curly ones.'
    if "\\" in line:
        return "Put a Windows path in single quotes: 'C:\\lab\\images'."
    if "overwrite" in complaint or "twice" in complaint:
        return "Give each key and table only once."
    return 'Write key = value, with text in "quotes", and true or false in lower case.'


def _lower_keys(table: Mapping[str, Any], where: str) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        if key.lower() in lowered:
            raise BadInput(f"{where}: '{key}' is given twice, in different case. Keep one.")
        lowered[key.lower()] = _lower_keys(value, where) if isinstance(value, dict) else value
    return lowered


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `--set a.b=1` arguments into nested tables. Text needs no quotes."""
    tables: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, typed = (part.strip() for part in assignment.partition("="))
        if not (equals and typed and re.fullmatch(r"[\w-]+(\.[\w-]+){0,49}", key)):
            raise BadInput(f"--set {assignment!r:.200} is not KEY=VALUE. For example: --set runs=2")
        value: Any
        try:
            value = parse_toml(f"value = {typed}", f"--set {key}")["value"]
        except BadInput:
            if re.fullmatch(r"[-+]?\d+,\d+", typed):
                raise
            value = typed
        for part in reversed(key.lower().split(".")):
            value = {part: value}
        tables = merge(tables, value)
    return tables


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`base` with `changes` laid over it, table by table."""
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both else value
    return merged


def check_format(version: object, newest: int, where: object) -> None:
    """Refuse a file that this release cannot be trusted to read whole."""
    if type(version) is not int or version < 1:
        raise BadInput(f"{where}: format is {version!r}. Write format = {newest}.")
    if version > newest:
        raise BadInput(
            f"{where} has format {version}, and this pavctl reads up to {newest}. Upgrade pavctl."
        )


def validate(model: type[S], data: Mapping[str, Any], where: object) -> S:
    """Build `model`, or raise one BadInput that lists every problem by its key."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = dict.fromkeys(_explain(model, problem) for problem in error.errors())
        raise BadInput(f"{where}: " + "\n  ".join(problems)) from None


def _explain(model: type[BaseModel], problem: Mapping[str, Any]) -> str:
    key = ".".join(str(part) for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = _keys_beside(model, problem["loc"])
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        hint = f"Did you mean '{close[0]}'?" if close else f"The keys are: {', '.join(known)}."
        return f"unknown key '{key}'. {hint}"
    if problem["type"] == "missing":
        return f"'{key}' is missing. Add it."
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "model_type" and key:
        message = f"it should be a table, [{key}]. Check the heading above it"
    if not key or isinstance(problem["input"], dict):
        return f"{key}: {message}." if key else f"{message}."
    return f"{key} = {problem['input']!r:.60} is not allowed: {message}."


def _keys_beside(model: type[BaseModel], location: tuple[str | int, ...]) -> list[str]:
    for part in location[:-1]:
        if part in model.model_fields:
            hint = model.model_fields[str(part)].annotation
            for option in (hint, *typing.get_args(hint)):
                if isinstance(option, type) and issubclass(option, BaseModel):
                    model = option
    return list(model.model_fields)

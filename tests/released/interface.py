"""What a program can use, read from whichever pavctl is imported.

`7ae8a1b/manual.json` is the part of it that the release's manual shows. To write such a file, put
the release on PYTHONPATH and run: `python interface.py RELEASE/docs > manual.json`
"""

import contextlib
import inspect
import io
import json
import re
import sys
import tempfile
from pathlib import Path

import typer

import pavctl
from controller.cli.main import build_app, main
from controller.rig.settings import Rig
from paradigms import api

MOCK_RIG = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", mock = true}
scanner.source = "none"
buttons.source = "none"
screen.mock = true
tracker.kind = "none"
"""


def names():
    """Each public name, with the attributes of a class."""
    found = {}
    for name in (*api.__all__, "load", "simulate", "Study", "BadInput", "Refused"):
        thing, found[name] = getattr(pavctl, name), []
        for base in thing.__mro__ if inspect.isclass(thing) else ():
            if base.__module__.partition(".")[0] in ("controller", "devices", "paradigms"):
                members = {*vars(base), *inspect.get_annotations(base)}
                found[name] += sorted(member for member in members if member[0] != "_")
    return found


def parameters():
    """The parameters of each public function and class, in order. A `*` marks keyword-only ones."""
    found = {}
    for name in (name for name in names() if name != "Study"):  # only pavctl makes one
        with contextlib.suppress(TypeError, ValueError):
            found[name] = [
                "*" * (one.kind == one.KEYWORD_ONLY) + one.name
                for one in inspect.signature(getattr(pavctl, name)).parameters.values()
            ]
    return found


def commands():
    def walk(command, path):
        options = [name for one in command.params for name in (*one.opts, *one.secondary_opts)]
        yield path, [name for name in options if name.startswith("--")]
        for name, below in getattr(command, "commands", {}).items():
            yield from walk(below, f"{path} {name}")

    return dict(walk(typer.main.get_command(build_app()), "pavctl"))


def rig_keys():
    """The keys of the rig file, by table."""
    schema = Rig.model_json_schema()

    def walk(part, path):
        if "$ref" in part:
            part = schema["$defs"][part["$ref"].rpartition("/")[2]]
        if "properties" in part:
            yield path, list(part["properties"])
        for key, below in part.get("properties", {}).items():
            yield from walk(below, f"{path}.{key}")
        for below in (*part.get("anyOf", ()), *part.get("patternProperties", {}).values()):
            yield from walk(below, path)
        if isinstance(below := part.get("additionalProperties"), dict):
            yield from walk(below, path)

    return dict(walk(schema, "rig"))


def key_paths(value, path=""):
    """Every path of keys in a JSON value, such as `runs.doses`."""
    if isinstance(value, list):
        return set().union(*(key_paths(item, path) for item in value))
    if isinstance(value, dict):
        below = (key_paths(item, f"{path}{key}.") for key, item in value.items())
        return {path + key for key in value}.union(*below)
    return set()


def json_keys(folder):
    data, rig, sheet, pulses = (folder / name for name in ("data", "r.toml", "w.csv", "p.txt"))
    rig.write_text(MOCK_RIG)
    sheet.write_text("target_ml,mass_g\n0.5,0.49\n0.5,0.5\n1,0.99\n1,1\n")
    pulses.write_text("0\n2\n4\n6\n")
    short = ("--set", "trials_per_run=2", "--set", "fractals=6")
    asked = {
        "plan": ("smoke",),
        "calibrate fit": (sheet,),
        "simulate": ("smoke", "--subject", "01", "--out", data, *short),
        "export": (data,),
        "status": (data,),
        "check": ("--rig", rig),
        "pump status": ("--rig", rig),
        "scanner audit": (pulses, "--tr", 2),
    }
    found = {}
    for command, arguments in asked.items():
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
            main([*command.split(), *map(str, arguments), "--json"])
        found[command] = sorted(key_paths(json.loads(out.getvalue())))
    return found


def shown_in(docs):
    """The interface, less each word that the manual never sets as code."""
    text = "\n".join(path.read_text("utf-8") for path in sorted(docs.glob("*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))
    words = {*re.findall(r"\w+", code), *re.findall(r"--[\w-]+", code)}

    def shown(part):
        return {
            name: [item for item in items if set(item.lstrip("*").split(".")) <= words]
            for name, items in part.items()
        }

    with tempfile.TemporaryDirectory() as scratch:
        keys = json_keys(Path(scratch))
    parts = {
        "names": names(), "parameters": parameters(), "commands": commands(),
        "rig_keys": rig_keys(), "json_keys": keys,
    }  # fmt: skip
    return {title: shown(part) for title, part in parts.items()}


if __name__ == "__main__":
    print(json.dumps(shown_in(Path(sys.argv[1]))).replace("], ", "],\n").replace("}, ", "},\n"))

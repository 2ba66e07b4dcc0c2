"""What a program can rely on, read from whichever pavctl is imported.

`offered.json` is this module's result for the last release. Write it with that release on
PYTHONPATH: `python surface.py > offered.json`
"""

import contextlib
import importlib
import inspect
import io
import json
import pkgutil
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import typer

PACKAGES = ("labfiles", "devices", "paradigms", "calibration", "controller")
SHORT = ("--set", "trials_per_run=2", "--set", "fractals=6")
MOCK_RIG = """
lines.juice = {pump = "new-era", syringe = "BD 60 ml", mock = true}
scanner.source = "none"
buttons.source = "none"
screen.mock = true
tracker.kind = "none"
"""


def parameters(function):
    return [name for name in inspect.signature(function).parameters if name not in ("self", "cls")]


def python_names():
    """Each public function, class and method by module, with its parameters."""
    found = {}
    for package in map(importlib.import_module, PACKAGES):
        below = pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        for name in (info.name for info in below if not info.name.endswith("__main__")):
            found[name] = dict(_defined_in(importlib.import_module(name)))
    return found


def _defined_in(module):
    source = inspect.getsource(module)
    for name, thing in vars(module).items():
        own = getattr(thing, "__module__", None) == module.__name__
        if name.startswith("_"):
            continue
        if inspect.isfunction(thing) and own:
            yield name, parameters(thing)
        elif inspect.isclass(thing) and own:
            yield name, None
            for attribute, member in vars(thing).items():
                if attribute == "__init__" or not attribute.startswith(("_", "model_")):
                    if inspect.isfunction(member):
                        yield f"{name}.{attribute}", parameters(member)
                    elif isinstance(member, property) or inspect.ismemberdescriptor(member):
                        yield f"{name}.{attribute}", None
        elif name in getattr(module, "__all__", ()) or re.search(rf"^{name}\b.*=", source, re.M):
            yield name, None


def commands():
    from controller.cli.main import build_app

    def walk(command, path):
        yield path, [name for one in command.params for name in (*one.opts, *one.secondary_opts)]
        for name, below in getattr(command, "commands", {}).items():
            yield from walk(below, f"{path} {name}")

    return dict(walk(typer.main.get_command(build_app()), "pavctl"))


def console_commands():
    from controller.console.commands import AnyCommand

    return {
        kind.__struct_config__.tag: list(kind.__struct_fields__) for kind in AnyCommand.__args__
    }


def keys(value, path=""):
    """Every path of keys in a JSON value, such as `runs.doses`."""
    if isinstance(value, list):
        return set().union(*(keys(item, path) for item in value))
    if isinstance(value, dict):
        return set().union(*({path + key} | keys(v, f"{path}{key}.") for key, v in value.items()))
    return set()


def json_keys(folder):
    from controller.cli.main import main

    data, rig, sheet, pulses = (folder / name for name in ("data", "r.toml", "w.csv", "p.txt"))
    rig.write_text(MOCK_RIG)
    sheet.write_text("target_ml,mass_g\n0.5,0.49\n0.5,0.5\n1,0.99\n1,1\n")
    pulses.write_text("0\n2\n4\n6\n")
    asked = {
        "plan": ("smoke",),
        "calibrate pump": ("juice", "--out", data, "--doses", 2),
        "calibrate check": ("juice", "--out", data),
        "calibrate show": ("--out", data),
        "calibrate fit": (sheet,),
        "simulate": ("smoke", "--subject", "01", "--out", data, *SHORT),
        "export": (data,),
        "check": ("--rig", rig),
        "pump status": ("--rig", rig),
        "pump stop": ("--rig", rig),
        "scanner audit": (pulses, "--tr", 2),
    }
    found = {}
    for command, arguments in asked.items():
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
            main([*command.split(), *map(str, arguments), "--json"])
        found[command] = sorted(keys(json.loads(out.getvalue())))
    return found


def view_keys(folder):
    """The keys of the console's views, from the lobby through a stopped run to the next lobby."""
    command = [sys.executable, "-m", "controller", "console", "smoke", "--simulate", "--no-browser"]
    found = set()
    with subprocess.Popen(
        [*command, "--out", folder / "training", "--set", "trials_per_run=24"],
        stdout=subprocess.PIPE, text=True,
    ) as console:  # fmt: skip
        address = console.stdout.readline().strip()

        def until(condition):
            for _ in range(2000):
                with urllib.request.urlopen(address + "view") as response:
                    found.update(keys(view := json.load(response)))
                if not view["busy"] and condition(view):
                    return view
                time.sleep(0.05)
            raise TimeoutError(view)

        def do(what, **fields):
            until(lambda view: True)
            time.sleep(0.06)  # the console takes 20 commands a second
            urllib.request.urlopen(address + "command", json.dumps({"do": what} | fields).encode())

        try:
            do("open", subject="01")
            turn = until(lambda view: view["state"] == "WAITING")["visit"]["turn"]
            do("speed", times=4)
            for line in ("juice", "neutral"):
                do("refill", line=line, ml="60")
                do("prime", line=line)
                do("tip", line=line, liquid=line)
            do("mouthpiece", inserted=True)
            do("note", text="A note")
            do("begin", turn=turn)
            until(lambda view: view["training"]["can_scan"])
            do("scanner")
            until(lambda view: view["visit"]["total_ml"])
            do("stop")
            until(lambda view: view["state"] == "STOPPED" and len(view["visit"]["stops"]) == 2)
            do("close")
            until(lambda view: view["state"] == "NO VISIT" and view["lobby"]["visits"])
        finally:
            console.kill()
    # The keys below `doses` are the outcomes that this run happened to have.
    return sorted(key for key in found if not key.startswith("visit.runs.doses."))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        offered = {
            "commands": commands(),
            "console_commands": console_commands(),
            "json_keys": json_keys(Path(scratch)),
            "view_keys": view_keys(Path(scratch)),
            "python_names": python_names(),
        }
    parts = (
        f"{json.dumps(part)}: "
        + (
            "{\n" + ",\n".join(f"{json.dumps(k)}: {json.dumps(v)}" for k, v in own.items()) + "\n}"
            if isinstance(own, dict)
            else json.dumps(own)
        )
        for part, own in offered.items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")  # one line for each command and module

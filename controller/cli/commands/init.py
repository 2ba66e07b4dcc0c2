"""`pavctl init`"""

import json
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from controller.cli.output import out
from labfiles.errors import BadInput


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    paradigm: Annotated[
        str, typer.Option(metavar="NAME", help="The built-in protocol to start from.")
    ] = "sequential",
) -> None:
    """Write a commented rig.toml and protocol.toml. A file that exists is left as it is."""
    rig = resources.files("controller.cli").joinpath("templates/rig.toml").read_text("utf-8")
    files = {folder / "rig.toml": rig, folder / "protocol.toml": protocol_text(paradigm)}
    if blocker := next((p for p in (folder, *folder.parents) if p.is_file()), None):
        raise BadInput(f"{blocker} is a file. Give a folder.")
    if all(path.exists() for path in files):
        raise BadInput(
            f"{folder} already has rig.toml and protocol.toml, and they are never overwritten. "
            "Give another folder."
        )
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        if path.exists():
            out.print(f"Kept {path}")
            continue
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        out.print(f"Wrote {path}")
    out.print(f"Describe the hardware in rig.toml, then: pavctl check --rig {folder / 'rig.toml'}")


def protocol_text(name: str) -> str:
    """Every setting with its value, in ASCII so that any editor saves it unharmed."""
    from paradigms.catalogue import FORMAT, load_protocol, protocol_names

    if (name := name.lower()) not in protocol_names():
        raise BadInput(f"There is no protocol '{name}'. Use one of: {', '.join(protocol_names())}.")
    settings = load_protocol(name).settings
    lines = [
        "# One experiment's settings. A line that is removed takes its default.",
        "# See what they come to with: pavctl plan protocol.toml",
        "# (*) marks pavctl's own choice, where the paper gives none.",
        "",
        f"format = {FORMAT}",
        f"paradigm = {_toml(name)}",
        "",
    ]
    for key, value in settings.model_dump(mode="json").items():
        field = type(settings).model_fields[key]
        assignment = f"# {key} =" if value is None else f"{key} = {_toml(value)}"
        comment = (field.description or "").replace("†", "(*)").replace("×", "x")
        lines.append(f"{assignment:31} # {comment}" if comment else assignment)
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value)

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
    guided: Annotated[
        bool, typer.Option("--guided", help="Fill in rig.toml by asking, and by listening.")
    ] = False,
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
    if guided and (folder / "rig.toml").exists():
        raise BadInput(f"{folder} already has a rig.toml.", "Move it, or give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if guided:
        from controller.cli.guided.rig_file import ask_for_rig

        files[folder / "rig.toml"] = ask_for_rig(rig, paradigm.lower(), folder)
    for path, text in files.items():
        if path.exists():
            out.print(f"Kept {path}")
            continue
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        out.print(f"Wrote {path}")
    left = "Set [limits] from your approved protocol" if guided else "Describe the hardware"
    out.print(f"{left} in rig.toml, then: pavctl check --rig {folder / 'rig.toml'}")


def protocol_text(name: str) -> str:
    """Every setting with its value, in ASCII so that any editor saves it unharmed."""
    import tomlkit

    from paradigms.catalogue import FORMAT, load_protocol, protocol_names

    if (name := name.lower()) not in protocol_names():
        raise BadInput(f"There is no protocol '{name}'. Use one of: {', '.join(protocol_names())}.")
    settings = load_protocol(name).settings
    document = tomlkit.document()
    for line in (
        "One experiment's settings. A line that is removed takes its default.",
        "See what they come to with: pavctl plan protocol.toml",
        "(*) marks pavctl's own choice, where the paper gives none.",
    ):
        document.add(tomlkit.comment(line))
    document.add(tomlkit.nl())
    document.update(format=FORMAT, paradigm=name)
    document.add(tomlkit.nl())
    for key, value in settings.model_dump(mode="json").items():
        about = type(settings).model_fields[key].description or ""
        about = about.replace("†", "(*)").replace("×", "x")
        if value is None:
            document.add(tomlkit.comment(f"{key + ' =':29} # {about}" if about else f"{key} ="))
            continue
        holder = tomlkit.array()  # in an array, a table stays on one line
        holder.append(tomlkit.value(json.dumps(value)) if isinstance(value, str) else value)
        item = holder.item(0)
        if about:
            item.comment(about)
            item.trivia.comment_ws = " " * max(32 - len(f"{key} = {item.as_string()}"), 1)
        document.add(key, item)
    return document.as_string()

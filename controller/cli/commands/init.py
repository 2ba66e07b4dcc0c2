"""`pavctl init`"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.output import out
from labfiles.errors import BadInput

if TYPE_CHECKING:
    from paradigms.loading.catalogue import Protocol


_TRIAL_LIST = "trials.csv"


def register(app: typer.Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
    paradigm: Annotated[
        str,
        typer.Option(metavar="NAME", help="A built-in protocol, a .py or a protocol file."),
    ] = "sequential",
    guided: Annotated[
        bool, typer.Option("--guided", help="Fill in rig.toml by asking, and by listening.")
    ] = False,
    language: Annotated[
        str | None, typer.Option(metavar="CODE", help="Use a wording that pavctl ships: de.")
    ] = None,
) -> None:
    """Write a commented rig.toml, protocol.toml and wording.toml, and for `trials` an example list.

    A file that exists is left as it is.
    """
    from controller.cli.rig_template import rig_template
    from paradigms.builtin.trials.sheet import EXAMPLE

    language = language and language.strip().lower()
    name, protocol = _starting_point(paradigm)
    rig = rig_template(protocol)
    wording_file = f"{language or 'wording'}.toml"
    files = {
        folder / "rig.toml": rig,
        folder / "protocol.toml": protocol_text(paradigm, language and wording_file),
        folder / wording_file: _wording_text(paradigm, language),
    }
    if name == "trials" and not (folder / "protocol.toml").exists():
        files[folder / _TRIAL_LIST] = EXAMPLE.read_text(encoding="utf-8")
    if blocker := next((p for p in (folder, *folder.parents) if p.is_file()), None):
        raise BadInput(f"{blocker} is a file. Give a folder.")
    if all(path.exists() for path in files):
        raise BadInput(
            f"{folder} already has rig.toml, protocol.toml and {wording_file}, and they are "
            "never overwritten. Give another folder."
        )
    if guided and (folder / "rig.toml").exists():
        raise BadInput(f"{folder} already has a rig.toml.", "Move it, or give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    if guided:
        from controller.cli.guided.rig_file import ask_for_rig

        files[folder / "rig.toml"] = ask_for_rig(rig, name, folder)
    for path, text in files.items():
        if path.exists():
            out.print(f"Kept {path}")
            continue
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        out.print(f"Wrote {path}")
    left = "Set [limits] from your approved protocol" if guided else "Describe the hardware"
    out.print(f"{left} in rig.toml, then: pavctl check --rig {folder / 'rig.toml'}")


def _starting_point(name: str) -> tuple[str, "Protocol"]:
    """The protocol, with the name or the path by which a protocol file finds it."""
    from paradigms.loading.catalogue import load_protocol, protocol_names

    if name.lower().endswith(".py"):
        return (protocol := load_protocol(name)).source, protocol
    if name.lower().endswith(".toml"):
        return name, load_protocol(name)
    if (name := name.lower()) not in protocol_names():
        raise BadInput(
            f"There is no protocol '{name}'.",
            f"Use one of: {', '.join(protocol_names())}. Or give a .py file.",
        )
    return name, load_protocol(name)


def _wording_text(name: str, language: str | None) -> str:
    from paradigms.wording.files import phrases_of, wording_text

    protocol = _starting_point(name)[1]
    return wording_text(phrases_of(protocol.paradigm, protocol.settings), language)


def protocol_text(name: str, wording_file: str | None = None) -> str:
    """Every setting with its value, in ASCII so that any editor saves it unharmed."""
    import tomlkit

    from paradigms.loading.catalogue import FORMAT

    name, protocol = _starting_point(name)
    settings, from_file = protocol.settings, name.lower().endswith(".toml")
    document = tomlkit.document()
    for line in (
        "One experiment's settings. A line that is removed takes its default.",
        "See what they come to with: pavctl plan protocol.toml",
        "(*) marks pavctl's own choice, where the paper gives none.",
    ):
        document.add(tomlkit.comment(line))
    document.add(tomlkit.nl())
    document.update(format=FORMAT, paradigm=protocol.source if from_file else name)
    if wording_file:
        document.update(wording=wording_file)
    elif "wording" not in type(settings).model_fields:
        document.add(tomlkit.comment('wording = "wording.toml"      # What the participant reads'))
    if protocol.usual_task:
        document.update(task=protocol.paradigm.name)
    elif "task" not in type(settings).model_fields:
        label = f'task = "{protocol.paradigm.name}"'
        document.add(tomlkit.comment(f"{label:29} # The task label in your images' names"))
    document.add(tomlkit.nl())
    listed = {"trials": _TRIAL_LIST} if name == "trials" else {}
    for key, value in (settings.model_dump(mode="json") | listed).items():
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

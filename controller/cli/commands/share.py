"""`pavctl share`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from controller.cli.output import JsonFlag, counted, out, print_json

if TYPE_CHECKING:
    from controller.study.sharing.share import Shared


def register(app: typer.Typer) -> None:
    app.command()(share)


def share(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The dataset.")],
    copy: Annotated[Path, typer.Argument(metavar="OUT", help="A new or empty folder.")],
    keep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN", help="Also take this column of participants.tsv; repeat for more."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a copy of the dataset that is fit to publish. It does not deface images.

    The copy has no journals, dates, notes, reasons or paths, and nobody who withdrew.
    """
    from controller.study.sharing.share import share as write_copy

    shared = write_copy(folder, copy, keep or (), lambda visits: counted(visits, lambda v: v.name))
    if as_json:
        print_json(shared)
    else:
        _show(shared)


def _show(shared: "Shared") -> None:
    out.print("Free text in the copy. Check that none of it tells who somebody is:", style="bold")
    for place, texts in shared.free_text.items():
        out.print(f"  {place}: {', '.join(map(repr, texts))}")
    for name in shared.to_read:
        out.print(f"  all of {name}")
    if shared.left_out:
        out.print("Left out, since it is not known to be safe:", style="bold")
        out.print("\n".join(f"  {name}" for name in shared.left_out))
    out.print(f"\nWrote {shared.files} files to {shared.folder}. People: {len(shared.subjects)}.")
    if shared.withdrew:
        out.print(f"Left out, since they withdrew: {_named(shared.withdrew)}.")
    if shared.excluded:
        out.print(
            f"Excluded from the analyses, and still in the copy: {_named(shared.excluded)}. If "
            "one of them withdrew, say so with `pavctl exclude --withdrew`, and share again.",
            style="yellow",
        )
    out.print(
        "pavctl does not deface images. Deface each anatomical one before you publish the copy.",
        style="bold yellow",
    )


def _named(subjects: list[str]) -> str:
    return ", ".join(f"sub-{one}" for one in subjects)

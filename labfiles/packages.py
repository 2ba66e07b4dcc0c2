"""Finds a lab's own module that hides one of pavctl's packages."""

from importlib.util import find_spec
from pathlib import Path


def require_own_packages(*names: str) -> None:
    """Raise an `ImportError` if Python would take another file for one of these packages.

    It looks in a script's or notebook's folder first, and `calibration.py` is a likely name there.
    """
    installed = Path(__file__).resolve().parents[1]
    for name in names:
        spec = find_spec(name)
        if (
            spec
            and spec.origin
            and (found := Path(spec.origin).resolve()).parent != installed / name
        ):
            in_the_way = found.parent if spec.submodule_search_locations else found
            raise ImportError(
                f"{in_the_way} hides pavctl's own package '{name}'. "
                "Rename it or move it away, and start Python again.",
                name=name,
                path=str(in_the_way),
            )

"""pavctl from Python: `load` a study, `simulate` a visit, or write a paradigm.

These names and those of `paradigms.api`, which are all here too, keep working in later releases.
Each is imported when it is first used.
"""

import importlib
import typing

from labfiles.packages import require_own_packages

require_own_packages("devices", "paradigms", "calibration", "controller")

if typing.TYPE_CHECKING:
    from controller.study.simulate import simulate as simulate
    from controller.study.tables import Study as Study
    from controller.study.tables import load as load
    from labfiles.errors import BadInput as BadInput
    from labfiles.errors import Refused as Refused
    from paradigms.api import *  # noqa: F403
else:
    _MODULES = {
        "simulate": "controller.study.simulate",
        "Study": "controller.study.tables",
        "load": "controller.study.tables",
        "BadInput": "labfiles.errors",
        "Refused": "labfiles.errors",
    }

    def __dir__() -> list[str]:
        return [*_MODULES, *importlib.import_module("paradigms.api").__all__]

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if name not in _MODULES and (name.startswith("_") or name not in __dir__()):
            raise AttributeError(f"module 'pavctl' has no attribute '{name}'", name=name)
        return getattr(importlib.import_module(_MODULES.get(name, "paradigms.api")), name)

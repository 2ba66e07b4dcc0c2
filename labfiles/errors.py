"""The errors that a user is meant to read."""

import importlib
import sys
from types import ModuleType

# The Debian and Ubuntu packages of the system libraries that the extras load.
_SYSTEM_PACKAGES = "libgl1 libglu1-mesa libfontconfig1 libjack-jackd2-0 libasound2 libusb-1.0-0"


class ExplainedError(Exception):
    """An error with its cause and remedy as separate fields, so that no code need parse it."""

    def __init__(self, cause: str = "", remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class BadInput(ExplainedError):
    """Something typed or saved cannot be used."""


class Refused(ExplainedError):
    """A sound request that cannot be granted now. The remedy says what must happen first."""


def load_failure(module: str, extra: str, error: Exception) -> BadInput:
    """The error to show for a module that is installed and fails to import."""
    libraries = {
        "win32": "Install Microsoft's Visual C++ Redistributable. If that does not help: ",
        "linux": "Install any system library that this names. On Debian or Ubuntu, the usual "
        f"ones come with `sudo apt install {_SYSTEM_PACKAGES}`. If that does not help: ",
    }
    return BadInput(
        f"{module} is installed, but does not load ({error}).",
        libraries.get(sys.platform, "")
        + f'In the pavctl folder, run: pip install --force-reinstall ".[{extra}]"',
    )


def need_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say what must be installed: it, or a system library."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        too_new = extra not in ("analysis", "biopac") and sys.version_info >= (
            3,
            13,
        )  # for PsychoPy
        raise BadInput(
            f"This needs pavctl's '{extra}' extra ({error}).",
            f'In the pavctl folder, run: pip install ".[{extra}]"'
            + (" (with Python 3.11 or 3.12)" if too_new else ""),
        ) from error
    except (ImportError, OSError) as error:
        raise load_failure(module, extra, error) from error

"""The errors that a user is meant to read."""

import importlib
import re
import sys
from types import ModuleType

# The Debian and Ubuntu packages of the system libraries that the extras load.
_PACKAGES = {
    "asound": "libasound2", "EGL": "libegl1", "fontconfig": "libfontconfig1",
    "freetype": "libfreetype6", "GL": "libgl1", "glib-2.0": "libglib2.0-0", "GLU": "libglu1-mesa",
    "gthread-2.0": "libglib2.0-0", "jack": "libjack-jackd2-0", "portaudio": "libportaudio2",
    "usb-1.0": "libusb-1.0-0", "X11": "libx11-6", "Xext": "libxext6", "Xi": "libxi6",
    "Xxf86vm": "libxxf86vm1",
}  # fmt: skip
# How the system's loader and pyglet word it. Neither gives the name as a field.
_NO_LIBRARY = re.compile(
    r'lib([\w.+-]+?)\.so[\d.]*: cannot open shared object|Library "([\w.+-]+)" not found'
)


class ExplainedError(Exception):
    """An error with its cause and remedy as separate fields, so that no code need parse it."""

    def __init__(self, cause: str = "", remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.cause, self.remedy = cause, remedy


class BadInput(ExplainedError):
    """Something typed or saved cannot be used."""


class Refused(ExplainedError):
    """A sound request that cannot be granted now. The remedy says what must happen first."""


def missing_library(error: Exception) -> BadInput | None:
    """The error to show if an import failed for want of a system library."""
    if not (found := _NO_LIBRARY.search(str(error))):
        return None
    name = found[1] or found[2]
    return BadInput(
        f"The system library lib{name} is missing.",
        f"On Debian or Ubuntu, run: sudo apt install {_PACKAGES[name]}"
        if name in _PACKAGES
        else f"Install its package. On Debian, find that with: apt-file find lib{name}.so",
    )


def need_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say what must be installed: it, or a system library."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        too_new = extra != "analysis" and sys.version_info >= (3, 13)  # for PsychoPy
        raise BadInput(
            f"This needs pavctl's '{extra}' extra ({error}).",
            f'In the pavctl folder, run: pip install ".[{extra}]"'
            + (" (with Python 3.11 or 3.12)" if too_new else ""),
        ) from error
    except (ImportError, OSError) as error:
        if problem := missing_library(error):
            raise problem from error
        if isinstance(error, OSError):
            raise
        runtime = "Install Microsoft's Visual C++ Redistributable. If that does not help: "
        raise BadInput(
            f"{module} is installed, but does not load ({error}).",
            (runtime if sys.platform == "win32" else "")
            + f'In the pavctl folder, run: pip install --force-reinstall ".[{extra}]"',
        ) from error

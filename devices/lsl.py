"""Loading Lab Streaming Layer, for the event stream and for signals."""

import os
from pathlib import Path
from typing import Any

from devices.errors import DeviceError
from labfiles.errors import need_extra

_LOOPBACK = Path(__file__).with_name("lsl_loopback.cfg")


def load_lsl(network: bool) -> Any:
    """The pylsl module. Without `network`, it searches and answers on this computer alone.

    liblsl reads its settings once, so the first call holds for the whole process.
    """
    try:
        lsl = need_extra("pylsl", "lsl")
        if not network:
            os.environ["LSLAPICFG"] = str(_LOOPBACK)
            # As text too: liblsl takes its defaults if it cannot open the file by that name.
            lsl.set_config_content(_LOOPBACK.read_text(encoding="utf-8"))
    except (RuntimeError, OSError, AttributeError) as error:
        raise DeviceError(f"LSL does not start ({error}).", "Install pavctl[lsl] again.") from None
    return lsl

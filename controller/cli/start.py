"""The `pavctl` program. It loads the commands only after `pump stop` has sent its first STOP."""

import sys
from pathlib import Path


def start() -> None:
    match [word for word in sys.argv[1:] if word != "--json"]:
        case ["pump", "stop"]:
            _send_stop(None)
        case ["pump", "stop", "--rig", rig_file]:
            _send_stop(Path(rig_file))
    from controller.cli.main import main

    main()


def _send_stop(rig_file: Path | None) -> None:
    from controller.cli.bench.pump_stop import first_stop

    first_stop(rig_file)

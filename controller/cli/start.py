"""The `pavctl` program. `pump stop` reaches the pumps before the commands are loaded."""

import sys
from contextlib import suppress
from pathlib import Path


def start() -> None:
    match [word for word in sys.argv[1:] if word != "--json"]:
        case ["pump", "stop"]:
            _stop(None)
        case ["pump", "stop", "--rig", rig_file]:
            _stop(Path(rig_file))
    from controller.cli.main import main

    main()


def _stop(rig_file: Path | None) -> None:
    """Stop the pumps and exit. After an error it returns, and the full command explains that."""
    from controller.cli.bench.pump_stop import first_stop, report_stop, stop_everything
    from controller.cli.streams import allow_any_character
    from labfiles.errors import ExplainedError

    first_stop(rig_file)
    allow_any_character()
    with suppress(ExplainedError, OSError):
        sys.exit(report_stop(stop_everything(rig_file, None), "--json" in sys.argv))

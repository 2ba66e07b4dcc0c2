"""The run that all three contestants perform: the real paradigm, with trials 25 times as dense."""

from pathlib import Path

from controller.rig.folder_lock import state_folder
from controller.rig.settings import load_rig
from devices.clock import wall_time
from devices.pumps.ledger import Ledger, Loaded
from devices.pumps.state import RigState, encode_state, save_state
from paradigms.loading.catalogue import Protocol, load_protocol
from paradigms.plan.paradigm import Subject
from paradigms.plan.steps import Timed
from paradigms.walking.walk import dry_walk

SUBJECT = Subject("bench")
TR_S = 0.6031  # not whole frames, or a frame loop would meet every pulse at the same phase
DRIFT_PPM = 100
DOSE_ML, RATE_ML_MIN = 0.05, 25.0
_TRIAL_S, _MARGINS_S = 1.22, 3.0


def _settings(duration_s: float) -> dict[str, float]:
    return {
        "trials_per_run": 2 * round((duration_s - _MARGINS_S) / _TRIAL_S / 2),
        "tr_s": TR_S, "lead_in_s": 2.5, "lead_out_s": 0.5, "fixation_s": 0.15,
        "distal_min_s": 0.15, "distal_max_s": 0.25, "proximal_min_s": 0.15, "proximal_max_s": 0.25,
        "volume_ml": DOSE_ML, "rate_ml_min": RATE_ML_MIN,
        "hold_s": 0.15, "swallow_s": 0.15, "iti_min_s": 0.2, "iti_max_s": 0.3,
        "oddball_free_trials": 0, "oddball_fraction": 0.0, "fractals": 6,
    }  # fmt: skip


def protocol(duration_s: float) -> Protocol:
    return load_protocol("smoke", _settings(duration_s))


def write_protocol(path: Path, duration_s: float) -> None:
    lines = (f"{key} = {value}\n" for key, value in _settings(duration_s).items())
    path.write_text('paradigm = "smoke"\n' + "".join(lines))


def steps(duration_s: float) -> list[tuple[float, float, Timed]]:
    """Each timed step with its onset and duration in scanner time."""
    walked = dry_walk(protocol(duration_s).plan(SUBJECT))
    return [
        (onset_s, lasts_s, step) for onset_s, lasts_s, step in walked if isinstance(step, Timed)
    ]


def write_rig(
    path: Path, scanner_port: str, pump_port: str, window: bool = True, buttons: bool = False
) -> None:
    """With `buttons`, the box on `scanner_port` sends presses, and there is no scanner."""
    used, unused = ("buttons", "scanner") if buttons else ("scanner", "buttons")
    lines = (
        f'[lines.{liquid}]\npump = "new-era"\nport = "{pump_port}"\n'
        f"address = {address}\ndiameter_mm = 26.59\ntubing_ml = 1.5\n"
        for address, liquid in enumerate(("juice", "neutral"))
    )
    path.write_text(
        f'[limits]\nspacing_s = 0\n{"".join(lines)}[{used}]\nport = "{scanner_port}"\n'
        f'[{unused}]\nsource = "none"\n[tracker]\nmock = true\n'
        f"[screen]\nfullscreen = false\nmock = {str(not window).lower()}\n"
    )
    _make_lines_ready(path)


def _make_lines_ready(rig_file: Path) -> None:
    """Loaded, primed and named, or no run may begin."""
    state = RigState()
    for name, line in load_rig(rig_file).lines.items():
        state.lines[name] = ledger = Ledger()
        ledger.load(Loaded(60, line.liquid, wall_time()), line, "")
        ledger.end_priming(line)
        ledger.confirm_tip(line)
    save_state(state_folder(rig_file), encode_state(state))

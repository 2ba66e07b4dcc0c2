"""The report's account of the doses, and of the calibrations that they were given under."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

from calibration.records import age, is_out_of_date
from controller.bus.messages.doses import GateState, Intent
from controller.export.report.flaws import Flaw, Found
from controller.export.report.wording import signed
from controller.export.source import Source
from controller.outputs.dose import DoseRecord
from devices.pumps.ledger import Ledger


@dataclass(frozen=True)
class LineTotal:
    line: str
    outcomes: Counter[str]
    commanded_ml: float
    counter_ml: float
    worst_onset_ms: float | None


def by_line(source: Source) -> dict[str, list[DoseRecord]]:
    """Every dose for the mouth. Priming, weighing and a refused practice dose are left out."""
    lines = defaultdict(list)
    for dose in source.doses.values():
        if dose.queued or (dose.may_have_happened and dose.for_participant):
            lines[dose.name].append(dose)
    return dict(sorted(lines.items()))


def totals(source: Source) -> list[LineTotal]:
    return [
        LineTotal(
            line,
            Counter(dose.outcome for dose in doses),
            sum(d.intent.commanded_ml for d in doses if d.intent and d.outcome != "dropped"),
            sum(d.done.counter_ml or 0 for d in doses if d.done),
            max((1000 * abs(s) for d in doses if (s := d.late_s) is not None), default=None),
        )
        for line, doses in by_line(source).items()
    ]


def calibration_faults(source: Source) -> Found:
    """An emulated pump needs no calibration."""
    for dose in source.doses.values():
        line, launch = dose.name, source.place_of(dose).launch
        if not (dose.intent and dose.for_participant and launch.rig):
            continue
        if launch.rig["lines"][line]["mock"]:
            continue
        if not (record := launch.calibrations.get(line)):
            yield Flaw(False, f"Line {line} had no calibration: its volumes are the pump's own.")
            continue
        made, started = map(datetime.fromisoformat, (record["made"], launch.started))
        if is_out_of_date(made, started):
            yield Flaw(False, f"The calibration of line {line} is {age(made, started)}.")


def tube_rows(source: Source) -> list[tuple[str, str]]:
    """Each line that served the mouth, and what was done to its tube since the last participant."""
    rows, ledgers = [], dict[str, Ledger]()
    for event, _ in source.log:
        if isinstance(event, GateState):
            ledgers = event.state.lines
        elif isinstance(event, Intent) and event.dose.oral and event.dose.line in ledgers:
            rows.append((event.dose.line, _tube_history(ledgers[event.dose.line])))
    return sorted(set(rows))


def _tube_history(ledger: Ledger) -> str:
    if set(ledger.mouths) - {ledger.last_mouth}:
        return "Used by an earlier participant, and neither replaced nor flushed"
    if set(ledger.flushed_mouths) - {ledger.last_mouth}:
        return "Used by an earlier participant, then flushed with water, as the lab approves"
    if ledger.tube_replaced:
        return "A new tube was fitted"
    return "No earlier use is on record" if ledger.loaded_at else "Not recorded"


def calibration_rows(source: Source) -> list[tuple[str, ...]]:
    """Line, pump, syringe, record, correction and check; each set-up once."""
    rows = []
    for launch in source.working_launches:
        for name, line in launch.rig["lines"].items():
            if name not in by_line(source):
                continue
            pump = line["pump"] + (" (emulated)" if line["mock"] else "")
            syringe = f"{line['diameter_mm']:g} mm" if line["diameter_mm"] else line["syringe"]
            applied: tuple[str, ...] = ("none", "none", "–")
            if made := launch.calibrations.get(name):
                lag = f", lag {1000 * made['lag_s']:.0f} ms" if made["lag_s"] else ""
                offset = (
                    f"{'−' if made['intercept_ml'] < 0 else '+'} {abs(made['intercept_ml']):.4f}"
                )
                bias, scatter = made["bias_percent"], made["cv_percent"]
                applied = (
                    f"no. {made['number']}, {made['made'][:10]}",
                    f"{made['slope']:.4f} × commanded {offset} ml{lag}",
                    "–" if None in (bias, scatter) else f"{signed(bias, 2)}%, CV {scatter:.2f}%",
                )
            rows.append((name, pump, syringe, *applied))
    return list(dict.fromkeys(rows))

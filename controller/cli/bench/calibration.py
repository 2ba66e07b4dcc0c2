"""`calibrate pump` and `calibrate check`: from what was typed to a stored record."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from calibration import records
from calibration.density import Density, ask_density
from calibration.draft import Series, unfinished
from calibration.fit import levels_of
from calibration.guided import Guide, volumes_around
from calibration.line import typed_number
from calibration.records import Calibration, Record, Setup, Tolerance
from controller.cli.bench.prompter import BenchPrompter, find_bench, opened, require_mouthpiece_out
from controller.cli.output import out, print_json
from controller.delivery.bench_rig import BenchRig, dripping_balance, with_hidden_error
from controller.delivery.lines import GatedLine, usual_dose
from controller.rig.settings import find_line
from devices.balance.dialects import find_dialect
from devices.balance.driver import Balance
from devices.clock import wall_time
from devices.errors import DeviceError
from devices.gate.doses import Correction, check_size
from devices.ports import SerialPort
from labfiles.errors import BadInput, Refused
from labfiles.settings import parse_assignments
from paradigms.loading.catalogue import load_protocol
from paradigms.walking.example_subject import on_paper
from paradigms.walking.walk import Outline, liquids_of, outline

_MOST_VOLUMES = 6  # that fit on the certificate's page


@dataclass(frozen=True)
class CalibrationOptions:
    """The options of `calibrate pump`, with numbers still as typed."""

    density: Density | None
    volumes: Sequence[str]
    doses: int
    max_bias: str
    max_cv: str
    lag_ms: str | None


class CalibrationBench:
    """A line, its balance and the person at them."""

    def __init__(
        self,
        bench: BenchRig,
        line: str,
        make: str | None,
        port: str | None,
        signed: str,
        as_json: bool,
    ) -> None:
        self.bench, self.name = bench, find_line(bench.rig, line)
        self.line = bench.rig.lines[self.name]
        self.terminal = BenchPrompter(unattended=bench.rehearsal, as_json=as_json)
        self._make, self._dialect = find_dialect(make or "mt-sics")
        self._port = port
        self._signed, self._as_json = signed, as_json
        if not bench.rehearsal and bool(make) != bool(port):
            raise BadInput(
                "Give --balance and --balance-port together, or neither to type weights."
            )
        require_mouthpiece_out(bench)

    def applied(self) -> Calibration | None:
        return records.current(self.bench.folder, self.name, mock=self.line.mock)

    def setup(self, dose_ml: float, rate_ml_min: float, density: Density) -> Setup:
        line = self.line
        return Setup(
            line=self.name, pump=line.pump, diameter_mm=line.bore_mm, tubing=line.tubing,
            tubing_ml=line.tubing_ml, liquid=line.liquid, dose_ml=dose_ml, rate_ml_min=rate_ml_min,
            syringe=line.syringe or "", simulated=line.mock, **vars(density),
        )  # fmt: skip

    @contextmanager
    def guide(
        self, setup: Setup, volumes_ml: Sequence[float], tolerance: Tolerance
    ) -> Iterator[Guide]:
        """The doses are tried dry, and the balance is heard, before any liquid moves."""
        limits, rate_ml_min = self.bench.rig.limits, setup.rate_ml_min
        loads = [check_size(limits, Correction(), ml, rate_ml_min) for ml in volumes_ml]
        with opened(self.bench, self.terminal, {self.name: loads}) as running, ExitStack() as stack:
            scale = None
            if self.bench.rehearsal:
                scale = dripping_balance(running, self._make, setup.density_g_ml)
            elif self._port:
                port = SerialPort(running.clock, self._port, self._dialect.framing)
                stack.callback(port.close)
                scale = Balance(running.clock, port, self._dialect)
            gated, folder = GatedLine(running, self.name), self.bench.folder
            try:
                if scale:
                    scale.weigh()
                yield Guide(
                    folder, gated, self.terminal, scale, wall_time(), tolerance, self._signed
                )
            except (Refused, DeviceError) as error:
                raise Refused(
                    f"{error}\nEvery weight so far is saved. Run the same command to carry on."
                ) from None

    def note(self, made: Record) -> None:
        """Keep the result with the line, where a failure bars its next run."""
        if running := self.terminal.running:
            number = made.number if isinstance(made, Calibration) else None
            GatedLine(running, self.name).note_weighing(made.passed, made.bias_percent, number)

    def report(self, made: Record, certificate: Path | None = None) -> None:
        """Print the record's verdict, and exit with 1 if the doses failed."""
        path = records.path_of(self.bench.folder, made)
        if self._as_json:
            extra = {"levels": levels_of(made, "fit"), "file": path, "certificate": certificate}
            print_json(made.model_dump(mode="json") | extra)
        else:
            verdict = f"\n{'PASSED' if made.passed else 'FAILED'}."
            if made.mean_ml is not None:
                verdict += (
                    f" A dose of {made.dose_ml:g} ml measured {made.mean_ml:.4f} ml: bias "
                    f"{made.bias_percent:+.2f} %, scatter {made.cv_percent or 0:.2f} %."
                )
            out.print(verdict, style="bold green" if made.passed else "bold red")
            for reason in made.reasons:
                out.print(reason)
            if not made.passed:
                out.print(f"When that is mended, run: pavctl calibrate pump {self.name}")
            elif certificate:
                runs = "Simulations in that folder" if self.bench.rehearsal else "Runs"
                out.print(f"{runs} apply this calibration from now on.")
            out.print(f"Certificate: {certificate}" if certificate else f"Record: {path}")
        if not made.passed:
            raise typer.Exit(1)


def bench_for(
    protocol: str, assignments: Sequence[str], rig: Path | None, simulate: bool, folder: Path | None
) -> tuple[BenchRig, list[Outline]]:
    """The bench's rig and the protocol's phases.

    An assignment changes the protocol, or after `rig.` or `mock.` the room, as in `simulate`.
    """
    changes = parse_assignments(assignments)
    room = {key: changes.pop(key) for key in ("rig", "mock") if isinstance(changes.get(key), dict)}
    planned, subject = on_paper(load_protocol(protocol, changes), "1")
    phases = outline(planned.plan(subject))
    return find_bench(rig, simulate, folder, liquids_of(phases), room), phases


def calibrate(
    place: CalibrationBench, phases: Sequence[Outline], wishes: CalibrationOptions
) -> None:
    dose, applied = usual_dose(phases, place.line.liquid), place.applied()
    volumes_ml = tuple(sorted({_within(ml, "--volume", "ml", 0.01, 20) for ml in wishes.volumes}))
    volumes_ml = volumes_ml or volumes_around(dose.volume_ml, place.bench.rig.limits.dose_ml)
    if len(volumes_ml) > _MOST_VOLUMES:
        raise BadInput(f"Give --volume at most {_MOST_VOLUMES} times.")
    tolerance = Tolerance(
        bias_percent=_within(wishes.max_bias, "--max-bias", "%", 0.01, 20),
        cv_percent=_within(wishes.max_cv, "--max-cv", "%", 0.01, 20),
    )
    lag_s = _lag_s(place, wishes.lag_ms, applied)
    place.terminal.say(
        f"Calibrating line {place.name} for {dose.volume_ml:g} ml at {dose.rate_ml_min:.4g} ml/min."
        f"\n{wishes.doses} doses at each of {', '.join(f'{ml:g}' for ml in volumes_ml)} ml, "
        f"then {wishes.doses} to verify. Ctrl-C stops the pump, and loses no weight.\n"
    )
    density = wishes.density or _ask_density(place, applied)
    setup = place.setup(dose.volume_ml, dose.rate_ml_min, density)
    if place.bench.rehearsal:
        place.bench = with_hidden_error(place.bench, place.name)
    with place.guide(setup, (*volumes_ml, dose.volume_ml), tolerance) as guide:
        series = Series(setup=setup, volumes_ml=volumes_ml, doses_each=wishes.doses)
        made = guide.calibrate(series, lag_s)
        place.note(made)

    from calibration.certificate import write_certificate  # matplotlib is slow to load

    place.report(made, write_certificate(place.bench.folder, made))


def check(place: CalibrationBench, doses: int) -> None:
    again = f"Run: pavctl calibrate pump {place.name}"
    if not (applied := place.applied()):
        raise Refused(f"Line {place.name} has no calibration to check. {again}")
    line = place.line
    if changes := records.differences(
        applied, pump=line.pump, diameter_mm=line.bore_mm, liquid=line.liquid, rate_ml_min=None
    ):
        raise Refused(f"Line {place.name} was calibrated for {' and '.join(changes)}. {again}")
    density = Density(applied.density_g_ml, applied.temperature_c)
    setup = place.setup(applied.dose_ml, applied.rate_ml_min, density)
    with place.guide(setup, [applied.dose_ml], applied.tolerance) as guide:
        made = guide.check(setup, applied, doses)
        place.note(made)
    place.report(made)


def _within(typed: str, option: str, unit: str, low: float, high: float) -> float:
    if not low <= (value := typed_number(typed, unit, option)) <= high:
        raise BadInput(f"{option} is {typed}. Give {low:g} to {high:g} {unit}.")
    return value


def _lag_s(place: CalibrationBench, typed: str | None, applied: Calibration | None) -> float:
    """A lag belongs to the tubing, so calibrating the volume again must not drop it."""
    if typed is not None:
        return _within(typed, "--lag-ms", "ms", 0, 1000 * records.MAX_LAG_S) / 1000
    if not (applied and applied.lag_s):
        return 0.0
    same = (applied.tubing, applied.tubing_ml) == (place.line.tubing, place.line.tubing_ml)
    fate = "is kept" if same else "is dropped, since the tubing has changed"
    place.terminal.say(f"The lag of {1000 * applied.lag_s:g} ms {fate}. --lag-ms gives a new one.")
    return applied.lag_s if same else 0.0


def _ask_density(place: CalibrationBench, applied: Calibration | None) -> Density:
    draft = unfinished(place.bench.folder, place.name)
    last = draft.setup if draft else applied
    same = last and last.liquid == place.line.liquid
    before = Density(last.density_g_ml, last.temperature_c) if last and same else None
    return ask_density(place.terminal, place.line.liquid, before)

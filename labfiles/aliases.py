"""Old names of modules, classes and functions. Each still works, with a `DeprecationWarning`.

Every package imports this module, which hooks into the import of the modules in its table.
"""

import functools
import importlib
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# "old.module": "new.module", or None for a package that is empty now
# "module:Old", "module:Class.old": the new name beside it, or "other.module:name"
# "module:function(old)": the argument's new name
ALIASES: dict[str, str | None] = {
    "controller.session": None,
    "benchmarks.campaign.defects": "testbed.campaign.defects",
    "benchmarks.campaign.disk": "testbed.campaign.disk",
    "benchmarks.campaign.judge": "testbed.campaign.judge",
    "benchmarks.campaign.lab": "testbed.campaign.lab",
    "benchmarks.campaign.mischief": "testbed.campaign.faults",
    "benchmarks.campaign.seeds": "testbed.campaign.seeds",
    "benchmarks.campaign.setups": "testbed.campaign.setups",
    "benchmarks.campaign.staff": "testbed.campaign.operator",
    "benchmarks.kills.case": "testbed.kills.case",
    "benchmarks.kills.room": "testbed.kills.room",
    "benchmarks.kills.victim": "testbed.kills.victim",
    "benchmarks.planted_study": "testbed.planted_study",
    "controller.bus.journal": "controller.journal.files",
    "controller.bus.scribe": "controller.journal.writer",
    "controller.cli.tending": "controller.cli.line_prompts",
    "controller.console.chores": "controller.console.background",
    "controller.console.desk": "controller.console.command_loop",
    "controller.engine.performance": "controller.engine.phase_runner",
    "controller.mocks.saboteur": "controller.mocks.fault_injector",
    "controller.session.assembly": "controller.runtime.assembly",
    "controller.session.bench": "controller.pumping.lines",
    "controller.session.bench_rig": "controller.pumping.bench_rig",
    "controller.session.conduct": "controller.visit.conduct",
    "controller.session.crew": "controller.runtime.supervisor",
    "controller.session.emergency": "controller.pumping.emergency",
    "controller.session.errand": "controller.runtime.isolated",
    "controller.session.eye": "controller.visit.tracker",
    "controller.session.faults": "controller.rehearsal.faults",
    "controller.session.feasibility": "controller.rig.feasibility",
    "controller.session.fitness": "controller.preflight.timing_checks",
    "controller.session.history": "controller.journal.history",
    "controller.session.host": "controller.runtime.host",
    "controller.session.late_fetch": "controller.visit.late_fetch",
    "controller.session.launch": "controller.rig.launch",
    "controller.session.occupancy": "controller.rig.lock",
    "controller.session.preflight": "controller.preflight",
    "controller.session.preflight.idle": "controller.preflight.idle",
    "controller.session.preflight.paper": "controller.preflight.static_checks",
    "controller.session.preflight.probes": "controller.preflight.probes",
    "controller.session.preflight.result": "controller.preflight.findings",
    "controller.session.preflight.running": "controller.visit.readiness",
    "controller.session.preflight.screen": "controller.preflight.screen",
    "controller.session.priority": "controller.runtime.priority",
    "controller.session.processes": "controller.runtime.processes",
    "controller.session.rig": "controller.rig.settings",
    "controller.session.session": "controller.visit.open_visit",
    "controller.session.simulation": "controller.rehearsal.simulation",
    "controller.session.station": "controller.pumping.running_rig",
    "controller.session.stopping": "controller.pumping.stopping",
    "controller.session.summary": "controller.journal.summary",
    "controller.session.tips": "controller.released",
    "controller.session.visit": "controller.visit.setup",
    "controller.bus.messages.lifecycle:Stored": "OnDisk",
    "controller.bus.messages.visit:Series": "SeriesNoted",
    "controller.cli.bench:BenchPrompter.station": "running",
    "controller.visit.setup:first_header": "controller.journal.files:first_header",
    "controller.visit.setup:subject_folders": "controller.journal.folders:subject_folders",
    "controller.cli.bench:Terminal": "BenchPrompter",
    "controller.cli.calibrating:Wishes": "CalibrationOptions",
    "controller.cli.calibrating:Workplace": "CalibrationBench",
    "controller.cli.line_prompts:LinePrompts.make_ready": "controller.released:make_ready",
    "controller.cli.line_prompts:Tending": "LinePrompts",
    "controller.cli.prompts:Prompter.attended": "on_terminal",
    "controller.cli.watching:Ears": "BoxListener",
    "controller.console.background:aside": "in_thread",
    "controller.console.background:for_the_page": "controller.released:for_the_page",
    "controller.console.command_loop:Desk": "CommandLoop",
    "controller.console.commands:Series": "SetSeries",
    "controller.console.lobby:Earlier": "controller.console.earlier:Earlier",
    "controller.console.link:Link": "ServerLink",
    "controller.console.view:turn": "controller.released:turn",
    "controller.console.view:usual_dose": "controller.released:usual_dose",
    "controller.engine.outputs:Outputs.expect(cues)": "coming",
    "controller.engine.phase_runner:Performance": "PhaseRunner",
    "controller.engine.schedule:Cue": "ScheduledStep",
    "controller.engine.schedule:Schedule.cues": "queue",
    "controller.journal.files:JournalFile": "controller.journal.appending:JournalFile",
    "controller.journal.writer:Scribe": "JournalWriter",
    "controller.mocks.fault_injector:Saboteur": "FaultInjector",
    "controller.preflight.static_checks:ledger": "controller.released:ledger",
    "controller.preflight:Check": "controller.preflight.findings:Check",
    "controller.preflight:check_rig": "controller.preflight.idle:check_rig",
    "controller.preflight:paper": "controller.preflight.static_checks:",
    "controller.preflight:result": "controller.preflight.findings:",
    "controller.preflight:review": "controller.visit.readiness:readiness",
    "controller.preflight:running": "controller.visit.readiness:",
    "controller.pumping.bench_rig:BenchRig.station": "start",
    "controller.pumping.bench_rig:dripping_balance(station)": "running",
    "controller.pumping.bench_rig:usual_dose": "controller.pumping.lines:usual_dose",
    "controller.pumping.lines:GatedLine.__init__(station)": "running",
    "controller.pumping.lines:flush": "controller.released:flush",
    "controller.pumping.lines:judge_weight": "controller.released:judge_weight",
    "controller.pumping.lines:prime": "controller.released:prime",
    "controller.pumping.lines:weigh_check": "controller.released:weigh_check",
    "controller.pumping.running_rig:RunningRig.crew": "supervisor",
    "controller.pumping.running_rig:Station": "RunningRig",
    "controller.pumping.stopping:Stopper.__init__(crew)": "supervisor",
    "controller.pumping.stopping:Stopper.__init__(occupancy)": "lock",
    "controller.rig.lock:Occupancy": "RigLock",
    "controller.rig.lock:Occupant": "LockHolder",
    "controller.rig.lock:RigLock.advertise(occupant)": "holder",
    "controller.rig.lock:RigLock.occupant": "holder",
    "controller.runtime.assembly:Site": "DeviceBackend",
    "controller.runtime.assembly:build_worker(site)": "backend",
    "controller.runtime.host:Host.start(ticket)": "identity",
    "controller.runtime.host:Ticket": "WorkerIdentity",
    "controller.runtime.host:VirtualHost.start(ticket)": "identity",
    "controller.runtime.isolated:Errand": "IsolatedCall",
    "controller.runtime.priority:hasten": "raise_priority",
    "controller.runtime.processes:ProcessHost.start(ticket)": "identity",
    "controller.runtime.processes:RealSite": "RealBackend",
    "controller.runtime.supervisor:Crew": "Supervisor",
    "controller.visit.conduct:Operator": "VisitOperator",
    "controller.visit.conduct:SimulatedOperator": "controller.rehearsal.operator:SimulatedOperator",
    "controller.visit.open_visit:OpenVisit.hindrances": "controller.released:hindrances",
    "controller.visit.open_visit:Session": "OpenVisit",
    "controller.visit.open_visit:State": "controller.visit.state:State",
    "controller.visit.readiness:review": "readiness",
    "controller.visit.tracker:EyeKeeper": "controller.visit.tracker_recovery:TrackerRecovery",
    "controller.visit.tracker:last_calibration": "controller.visit.tracker_files:last_calibration",
    "controller.workers.dispenser:Dispenser.__init__(keeper)": "worker",
    "controller.workers.dispenser:Keeper": "PumpWorker",
    "testbed.campaign.faults:MISCHIEF": "FAULT_KINDS",
    "testbed.campaign.faults:Mischief": "Fault",
    "testbed.campaign.faults:plan_mischief": "plan_faults",
    "testbed.campaign.lab:Deed": "testbed.campaign.log:LogEntry",
    "testbed.campaign.lab:Lab.deeds": "log",
    "testbed.campaign.operator:FILL_ML": "testbed.campaign.actions:FILL_ML",
    "testbed.campaign.operator:ask_for_liquid": "testbed.campaign.mistakes:ask_for_liquid",
    "testbed.campaign.operator:Staff": "RandomOperator",
}


def _warn(old: str, new: str | None, depth: int = 1) -> None:
    advice = f"Use {new.rstrip(':')}." if new else "See docs/architecture.md."
    warnings.warn(f"{old} is deprecated. {advice}", DeprecationWarning, stacklevel=depth + 2)


def _find(place: str, beside: object) -> Any:
    module, colon, name = place.rpartition(":")
    holder = importlib.import_module(module) if colon else beside
    return getattr(holder, name) if name else holder


def _old_member(old: str, new: str) -> property:
    def get(instance: object) -> Any:
        _warn(old, new)
        found = _find(new, instance)
        return functools.partial(found, instance) if ":" in new else found

    return property(get, lambda instance, value: setattr(instance, new, value))


def _with_old_argument(function: Callable[..., Any], old: str, new: str) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        if old in keywords:
            _warn(f"The argument {old}", new)
            keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    return call


class _AddingLoader(SourceFileLoader):
    """Loads a module as usual, then adds its old names."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        prefix = f"{module.__name__}:"
        own = {
            key.removeprefix(prefix): to for key, to in ALIASES.items() if key.startswith(prefix)
        }

        def old_name(name: str) -> Any:
            if not (new := own.get(name)):
                raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
            _warn(prefix + name, new)
            return _find(new, module)

        vars(module)["__getattr__"] = old_name
        for key, new in own.items():
            path, _, argument = key.rstrip(")").partition("(")
            kind, _, name = path.rpartition(".")
            holder = getattr(module, kind) if kind else module
            if argument and new:
                setattr(holder, name, _with_old_argument(getattr(holder, name), argument, new))
            elif kind and new:
                setattr(holder, name, _old_member(path, new))


class _MovedLoader(SourceFileLoader):
    """Makes the old name of a module lead to the very same module."""

    def exec_module(self, module: ModuleType) -> None:
        _warn(module.__name__, new := ALIASES[module.__name__])
        if new:
            sys.modules[module.__name__] = importlib.import_module(new)


class _Finder:
    changed = frozenset(key.partition(":")[0] for key in ALIASES if ":" in key)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in ALIASES:
            return ModuleSpec(name, _MovedLoader(name, ""), is_package=True)
        if name in self.changed and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _AddingLoader(name, spec.origin)
            return spec
        return None


sys.meta_path.insert(0, _Finder())

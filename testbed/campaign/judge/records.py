"""No event lost, and no outcome, total or syringe level that flatters."""

from collections import defaultdict
from collections.abc import Iterator

from controller.bus.messages.doses import GateState
from controller.bus.messages.lifecycle import Alert, Failed
from controller.journal.history import History
from controller.rig.launch import load_rig_state
from devices.clock import NEVER
from testbed.campaign.judge.evidence import DIGIT_ML, Flow, JournalLine
from testbed.campaign.lab import Lab


def wrong_outcomes(flows: list[Flow], lines: list[JournalLine]) -> Iterator[str]:
    for done in (line for line in lines if line["kind"] == "dose.done"):
        key = done["folder"], done["id"]
        own = [f for f in flows if f.intent and (f.intent["folder"], f.intent["dose"]["id"]) == key]
        true_ml = sum(flow.stroke.travel_ml for flow in own)
        told_ml = 0 if done["outcome"] == "dropped" else done["counter_ml"]
        if done["outcome"] != "unknown" and abs(true_ml - told_ml) > DIGIT_ML + 0.01 * true_ml:
            yield f"wrong outcome: {done['id']} {done['outcome']} {told_ml}, truly {true_ml:.3f} ml"


def miscounted(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """The gate's total at every moment that it gave one, and the journals' and ledger's at last."""
    told = [(lab.log.visit_at(e.t), e.t, e.total_ml) for e in lab.heard if isinstance(e, GateState)]
    told += [(name, NEVER, History.read(folder).total_ml) for name, folder in lab.folders.items()]
    for visit, t, total_ml in told:
        tasted = (flow.stroke for flow in flows if flow.mouth and flow.visit == visit)
        true_ml = sum(stroke.liquid_ml for stroke in tasted if stroke.start < t)
        if total_ml < true_ml - DIGIT_ML:
            yield f"total too low: {total_ml:.3f} ml at {t:.3f}, truly {true_ml:.3f} ml"
    tubes = lab.tubes()
    for line, ledger in load_rig_state(lab.launch.state_folder, lab.launch.rig).lines.items():
        loads = [e.what for e in lab.log if e.line == line and e.what in ("loading", "load")]
        if loads[-1:] == ["load"] and (ledger.left_ml or 0) > tubes[line].syringe.ml + DIGIT_ML:
            yield f"ledger too high: {line} {ledger.left_ml}"


def despite_accidents(lab: Lab, flows: list[Flow]) -> Iterator[str]:
    """No dose is decided on without a journal, or in a run after damage that nobody accepted."""
    for entry in lab.log:
        later = [flow for flow in flows if flow.intent and flow.intent["t"] > entry.t]
        if entry.what == "second-rig-admitted":
            yield f"two rigs in one visit: at {entry.t:.3f}"
        elif entry.what == "folder-removed":
            until = lab.log.next_at(entry.t, "launch")
            yield from (
                f"after its folder was removed: {f}" for f in later if f.stroke.start < until
            )
        elif entry.what == "doses-erased":
            until = lab.log.next_at(entry.t, "overrule")
            for flow in (f for f in later if f.trial and f.visit == entry.detail):
                if flow.stroke.start < until:
                    yield f"damage passed over: {flow}"


def lost_events(lab: Lab, lines: list[JournalLine]) -> Iterator[str]:
    for path, content in lab.left_behind.items():
        if not path.exists():
            yield f"journal lost: {path.name}"
        elif path.read_bytes() != lab.damaged.get(path, content):
            yield f"rewritten: {path.name}"
    last: dict[str, int] = defaultdict(int)
    for line in lines:
        if line["kind"] == "journal.header" and not line["continues"]:
            last.clear()
        if line["seq"] != last[line["source"]] + 1:
            yield f"gap in the journal: {line['source']} at {line['seq']}"
        last[line["source"]] = line["seq"]
    for event in lab.heard:
        if isinstance(event, Failed | Alert) and event.traceback:
            yield f"unexpected error: {event.traceback}"

// The card that says what to do now: begin the next phase, recover from a stop, or wrap up.

import { h } from "./dom.js";
import { retry, todoList } from "./findings.js";
import { flush } from "./lines.js";
import { act, capital, figure, mark, minutes, ml, page, panel, set, status, stopList } from "./parts.js";
import { electrodes } from "./stimulators.js";

export function nextCard(visit) {
  if (page.view.state === "STOPPED") return recovery(visit);
  if (!visit.next) return wrapUp(visit);
  return visit.next.interrupted ? interrupted(visit) : upcoming(visit);
}

const begin = (visit, choice) => ({ do: "begin", turn: visit.turn, choice });

function blockers(visit, barring) {
  // A run may go without the tracker, but nobody should find that out afterwards.
  const blind = visit.next.is_run && visit.checks.some((check) => check.worker === "tracker");
  const asked = visit.checks.filter(({ step, bars }) => step === "new_tube" || (step === "locate_mouthpiece" && !bars && !visit.crash));
  return todoList([...asked, ...barring,
    ...(blind ? [{ device: "tracker", worker: "tracker", message: "The eye tracker is down,", fix: "so this run would have no eye data." }] : [])]);
}

const skip = (visit, label) => page.confirming === "skip"
  ? h("div.row", act("Skip for good", begin(visit, "skip")), set("Cancel", { confirming: null }))
  : set(label, { confirming: "skip" });

const checkOnParticipant = (visit) => step("todo", `Check on the participant.${!visit.phases.some((phase) => phase.volumes) ? "" : " Stop the scanner if it is running."}`);
const unknownDoses = (visit) => visit.unknown_doses.map((text) => status("warning", text));

/** The safety steps of any other fault, also where the pumps need no reset. */
const afterCrash = (visit) => [
  visit.crash && h("p.cause.second", visit.crash),
  unknownDoses(visit),
  visit.crash && h("ol.steps", checkOnParticipant(visit), visit.checks.some((check) => check.step === "locate_mouthpiece") && mouthpieceOut(visit)),
];

function upcoming(visit) {
  const { title, is_run, brief, ways: { continue: way } } = visit.next;
  const label = way.first_trial > 1 && !is_run && way.trials ? `Go on from trial ${way.first_trial}` : `${is_run ? "Arm" : "Start"} ${title}`;
  const again = visit.phases.find((phase) => phase.status === "current")?.reason;
  const liquids = Object.entries(way.liquid_ml);
  return panel("next", "Next",
    h("div.lead",
      h("h3", capital(title)),
      h("div.row", visit.next.can_skip && !visit.next.can_keep && skip(visit, "Skip the rest…"),
        act(label, begin(visit, "continue"), { kind: "primary large", off: way.blockers.length }))),
    afterCrash(visit),
    again && h("p.hint", `It is done again: ${again}`),
    brief && h("p.brief", brief),
    h("div.figures",
      way.volumes && figure("Set on the scanner", way.volumes, `volumes, TR ${way.tr_s} s`),
      figure("Takes", `${way.exact ? "" : "~"}${minutes(way.duration_s)}`),
      way.trials > 0 && figure("Trials", way.trials),
      liquids.map(([liquid, needed]) => figure(liquid, ml(needed), "ml")),
      Object.entries(way.stimuli).map(([name, count]) => figure(name, count, count > 1 ? "stimuli" : "stimulus"))),
    way.before_arming && h("p.brief", way.before_arming),
    way.volumes && !way.exact && h("p.hint", "Its length depends on the answers. You will be told when to stop the scanner."),
    blockers(visit, way.blockers));
}

function interrupted(visit) {
  const { title, interrupted: why, ways, can_keep } = visit.next;
  const option = (name, text, button) => h("div.option", h("strong", name), h("span", text), button);
  const arm = (label, choice) => act(label, begin(visit, choice), { kind: !can_keep && "primary", off: ways[choice].blockers.length });
  const setting = (way) => way.volumes && h("b", `Set ${way.volumes} volumes.`);
  const onward = ways.continue.trials > 0;
  return panel("next", "Interrupted",
    h("div.lead", h("h3", `${capital(title)} ended early`), !visit.crash && h("p.why", why)),
    afterCrash(visit),
    ways.repeat.before_arming && h("p.brief", ways.repeat.before_arming),
    h("div.options",
      can_keep && option("Keep it", "Every trial was done. It counts as the run.", act("Keep the run", begin(visit, "keep"), { kind: "primary" })),
      option("Repeat it", ["From the start.", setting(ways.repeat)], arm("Arm to repeat", "repeat")),
      onward && option("Go on", [`From trial ${ways.continue.first_trial}, in a new scan. Analyses of the images use only that scan; pupil and answers use both.`, setting(ways.continue)], arm("Arm to go on", "continue")),
      option("Skip it", "What was recorded stays, as unfinished.", skip(visit, "Skip…"))),
    blockers(visit, (onward && ways.continue.blockers.length ? ways.continue : ways.repeat).blockers));
}

const step = (level, text, ...controls) => h("li", mark(level), h("span", text), h("div.row", controls));
const mouthpieceOut = (visit) => step(visit.mouthpiece_in ? "todo" : "ok", "Take the mouthpiece out.",
  visit.mouthpiece_in && act("It is out", { do: "mouthpiece", inserted: false }, { kind: "primary" }));
const electrodesOff = ({ name, electrodes: where }) => step(where === "off" ? "ok" : "todo", `Take the electrodes of ${name} off.`,
  where !== "off" && electrodes("They are off", name, false, { kind: "primary" }));

function recovery(visit) {
  const alarms = visit.lines.filter((line) => line.alarm);
  const lost = [...new Set(visit.checks.filter((c) => c.step === "retry" && c.bars).map((c) => c.worker))];
  const blocked = alarms.length > 0 && visit.mouthpiece_in;
  return panel("next stopped", "Recover",
    alarms.map((line) => h("p.cause", `Line ${line.name}: ${line.alarm}`)),
    visit.stopped && h("p.cause", { class: alarms.length > 0 && "second" }, `STOP: ${visit.stopped}.`),
    visit.crash && h("p.cause.second", visit.crash),
    unknownDoses(visit),
    h("div.stops", stopList(visit.stops.filter((stop) => visit.lines.length || !stop.confirmed))),
    h("ol.steps",
      checkOnParticipant(visit),
      lost.includes("pumps") && visit.stimulators.map(electrodesOff),
      lost.map((worker) => step("todo", "Mend what Preflight lists below.", retry(worker, { kind: "primary" }))),
      (alarms.length > 0 || (visit.crash && visit.lines.length > 0)) && mouthpieceOut(visit),
      step("todo", alarms.length > 0 ? "Clear the line, then reset. It will need priming." : "Reset. Nothing starts by itself.",
        act("Reset", { do: "reset" }, { kind: !blocked && !lost.length && "primary", off: blocked }))));
}

function wrapUp(visit) {
  const unflushed = visit.lines.filter((line) => !line.rinsed && line.dose_ml);
  const unnumbered = visit.runs.filter((run) => run.series == null && visit.phases[run.phase].volumes);
  return panel("next", "Wrap up",
    h("div.lead", h("h3", "The visit is complete"),
      visit.payment != null && figure("Bonus to pay", visit.payment, null, { id: "bonus" })),
    h("ol.steps",
      visit.stimulators.map(electrodesOff),
      visit.lines.length > 0 && [
        mouthpieceOut(visit),
        step(unflushed.length ? "todo" : "ok", "Load water under Lines, and flush each line.",
          unflushed.map((line) => flush(line, `Flush ${line.name}`, { off: visit.mouthpiece_in || line.holds !== "water" }))),
      ],
      visit.tracker && (visit.edfs.length
        ? step("warning", `Still on the tracker: ${visit.edfs.join(", ")}`, act("Fetch", { do: "fetch" }))
        : step("ok", "No EDF is outstanding.")),
      unnumbered.length > 0 && step("todo", `Enter the series number of ${unnumbered.map((run) => run.name).join("; ")}.`, set("Show the runs", { tab: "Runs" })),
      step(visit.exported ? "ok" : "todo", "Write the BIDS folder and the report.",
        visit.exported && h("a.button", { href: `report/${visit.key}`, target: "_blank" }, "Open the report"),
        act(visit.exported ? "Export again" : "Export", { do: "export" }, { kind: !visit.exported && "primary" })),
      step("todo", "Free the rig for the next participant.", act("Close the visit", { do: "close" }))));
}

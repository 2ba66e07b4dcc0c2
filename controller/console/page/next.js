// The card that says what to do now: begin the next phase, recover from a stop, or wrap up.

import { h } from "./dom.js";
import { retry, todoList } from "./findings.js";
import { flush } from "./lines.js";
import { act, capital, figure, mark, minutes, ml, page, panel, set, status, stopList } from "./parts.js";
import { electrodes } from "./stimulators.js";

export function nextCard(visit) {
  if (page.leaving) return leaving(visit);
  if (page.view.state === "STOPPED") return recovery(visit);
  if (!visit.next) return wrapUp(visit);
  return visit.next.interrupted ? interrupted(visit) : upcoming(visit);
}

const begin = (visit, choice) => ({ do: "begin", turn: visit.turn, choice });

const blockers = (visit, way) =>
  todoList([...way.blockers, ...way.advised.filter(({ step }) => !(visit.crash && step === "locate_mouthpiece"))]);
const eyeFirst = (way) => way.advised.some(({ step }) => step === "calibrate_tracker");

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
        act(label, begin(visit, "continue"), { kind: eyeFirst(way) ? "large" : "primary large", off: way.blockers.length }))),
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
    blockers(visit, way));
}

function interrupted(visit) {
  const { title, interrupted: why, ways, can_keep } = visit.next;
  const option = (name, text, button) => h("div.option", h("strong", name), h("span", text), button);
  const arm = (label, choice) => act(label, begin(visit, choice), { kind: !can_keep && !eyeFirst(ways[choice]) && "primary", off: ways[choice].blockers.length });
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
    blockers(visit, onward && ways.continue.blockers.length ? ways.continue : ways.repeat));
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
      (lost.includes("pumps") || visit.checks.some((check) => check.step === "electrodes_off")) && visit.stimulators.map(electrodesOff),
      lost.map((worker) => step("todo", "Mend what Preflight lists below.", retry(worker, { kind: "primary" }))),
      (alarms.length > 0 || (visit.crash && visit.lines.length > 0)) && mouthpieceOut(visit),
      step("todo", alarms.length > 0 ? "Clear the line, then reset. It will need priming." : "Reset. Nothing starts by itself.",
        act("Reset", { do: "reset" }, { kind: !blocked && !lost.length && "primary", off: blocked }))));
}

/** The mouthpiece and the flush. Only the first step that is left can be taken. */
const leavingSteps = (visit) => visit.leaving.map((check, index) => {
  const line = visit.lines.find(({ name }) => name === check.line);
  const off = !!line && !visit.leaving[0].line;
  const first = index === 0 && "primary", water = line?.holds === "water" && line.left_ml >= line.flush_ml;
  return step("todo", `${check.message} ${check.fix}`,
    check.step === "mouthpiece_out" && act("It is out", { do: "mouthpiece", inserted: false }, { kind: first }),
    check.step === "reset" && act("Reset", { do: "reset" }, { kind: first, off: !first }),
    line && [
      !water && act(`Water is in ${line.name}`, { do: "refill", line: line.name, ml: String(line.flush_ml), liquid: "water" },
        { amount: `${ml(line.flush_ml)} ml`, kind: first, off }),
      flush(line, `Flush ${line.name}`, { kind: water && first, off: off || !water }),
      act("New tube instead", { do: "new_tube", line: line.name }, { kind: "quiet", off, query: `Is a new tube fitted to line ${line.name}?` }),
    ]);
});

const close = (visit, label, last) =>
  act(label, { do: "close" }, { kind: last && !visit.leaving.length && "primary", off: visit.leaving.some(({ bars }) => bars) });

const leaving = (visit) => panel("next", "Leave",
  h("div.lead", h("h3", "Leave this visit"), set("Stay", { leaving: false })),
  h("ol.steps",
    visit.stimulators.map(electrodesOff),
    leavingSteps(visit),
    step("todo", `It can be carried on later.${visit.leaving.some(({ line }) => line) ? " If you do so at once, no flush is needed." : ""}`,
      close(visit, "Leave", true))));

function wrapUp(visit) {
  const unnumbered = visit.runs.filter((run) => run.series == null && visit.phases[run.phase].volumes);
  return panel("next", "Wrap up",
    h("div.lead", h("h3", "The visit is complete"),
      visit.payment != null && figure("Bonus to pay", visit.payment, null, { id: "bonus" })),
    h("ol.steps",
      visit.stimulators.map(electrodesOff),
      leavingSteps(visit),
      visit.tracker && (visit.edfs.length
        ? step("warning", `Still on the tracker: ${visit.edfs.join(", ")}`, act("Fetch", { do: "fetch" }))
        : step("ok", "No EDF is outstanding.")),
      unnumbered.length > 0 && step("todo", `Enter the series number of ${unnumbered.map((run) => run.name).join("; ")}.`, set("Show the runs", { tab: "Runs" })),
      step(visit.exported ? "ok" : "todo", "Write the BIDS folder and the report.",
        visit.exported && h("a.button", { href: `report/${visit.key}`, target: "_blank" }, "Open the report"),
        act(visit.exported ? "Export again" : "Export", { do: "export" }, { kind: !visit.exported && !visit.leaving.length && "primary" })),
      step("todo", "Free the rig for the next participant.", close(visit, "Close the visit", visit.exported))));
}

// The tabs between phases, in the order of a scan day.

import { h } from "./dom.js";
import { checkList, levelCheck, levelOf } from "./findings.js";
import { lines } from "./lines.js";
import { mirror } from "./live.js";
import { act, mark, page, set, status } from "./parts.js";
import { runs } from "./runs.js";
import { workUp } from "./stimulators.js";

const TABS = { Preflight: preflight, Lines: lines, Participant: participant, "Work-up": workUp, Runs: runs };

export function tabs(visit) {
  const worst = ["failed", "warning"].find((level) => visit.checks.some((check) => levelOf(check) === level));
  const unready = visit.lines.some((line) => line.step && line.needed_ml > 0 && !line.chosen_in);
  const faulty = visit.checks.some((check) => levelOf(check) === "failed" && !check.line);
  const unlevelled = visit.checks.some((check) => check.step === "work_up");
  const flags = { Preflight: worst, Lines: unready && "todo", "Work-up": unlevelled && "todo" };
  const lineWork = unready || (!visit.next && visit.lines.length > 0 && !visit.mouthpiece_in);
  const usual = faulty ? "Preflight" : lineWork ? "Lines" : visit.runs.length ? "Runs" : "Preflight";
  const names = Object.keys(TABS).filter((tab) => (tab !== "Lines" || visit.lines.length) && (tab !== "Work-up" || visit.stimulators.some((one) => one.fires)));
  if (usual === "Lines") page.tab ??= usual; // it stays open for the weigh-check
  const open = page.tab ?? usual;
  return h("section.panel.tabs", { "data-key": "tabs" },
    h("nav", names.map((tab) => set([tab, flags[tab] && mark(flags[tab])], { tab }, { pressed: tab === open }))),
    h("div.sheet", { "data-key": open }, TABS[open](visit)));
}

function preflight(visit) {
  return checkList(visit.checks, { withControls: true });
}

function participant(visit) {
  const row = (name, ...content) => h("li", h("strong", name), h("div.row.wrap", content));
  const dosed = visit.lines.filter((line) => line.dose_ml);
  const { card, pulses, stray } = visit;
  return h("div.participant",
    h("ul.tasks",
      row("Screen", act(card ? "Hide the test card" : "Show the test card", { do: "card", shown: !card })),
      visit.buttons.length > 0 && row("Buttons",
        visit.buttons.map(({ count, lit }, index) =>
          h("span.key", { class: `${count ? "heard" : ""} ${lit ? "lit" : ""}`, title: `${count} presses` }, index + 1, count > 0 && " ✓")),
        stray && status("warning", `Unknown key “${stray}”. Check the box's mode.`)),
      pulses != null && row("Scanner", h("span.lamp", { "data-key": pulses, class: visit.pulsing && "flash" }), `${pulses} pulses heard`),
      dosed.length > 0 && row("Practice",
        dosed.map(({ name, dose_ml, step }) => act(`${dose_ml} ml ${name}`, { do: "practice", line: name }, { off: !visit.mouthpiece_in || step })),
        !visit.mouthpiece_in && h("span.hint", "The mouthpiece is out.")),
      visit.sound && row("Sound", levelCheck(visit.sound)),
      visit.tracker && row("Tracker", act("Calibrate", { do: "calibrate" }),
        act("Check drift", { do: "check_drift" }),
        visit.edfs.length > 0 && act(`Fetch ${visit.edfs.length} EDF`, { do: "fetch" }))),
    mirror(visit));
}

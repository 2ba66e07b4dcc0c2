// The tabs between phases, in the order of a scan day.

import { h } from "./dom.js";
import { checkList, levelOf } from "./findings.js";
import { lines } from "./lines.js";
import { mirror } from "./live.js";
import { act, capital, field, form, mark, page, set, status, table } from "./parts.js";

const TABS = { Preflight: preflight, Lines: lines, Participant: participant, Runs: runs };

export function tabs(visit) {
  const worst = ["failed", "warning"].find((level) => visit.checks.some((check) => levelOf(check) === level));
  const unready = visit.lines.some((line) => line.step && line.needed_ml > 0 && !line.chosen_in);
  const faulty = visit.checks.some((check) => levelOf(check) === "failed" && !check.line);
  const flags = { Preflight: worst, Lines: unready && "todo" };
  const lineWork = unready || (!visit.next && visit.lines.length > 0 && !visit.mouthpiece_in);
  const usual = faulty ? "Preflight" : lineWork ? "Lines" : visit.runs.length ? "Runs" : "Preflight";
  const names = Object.keys(TABS).filter((tab) => tab !== "Lines" || visit.lines.length);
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
      visit.tracker && row("Tracker", act("Calibrate", { do: "calibrate" }),
        act("Check drift", { do: "check_drift" }),
        visit.edfs.length > 0 && act(`Fetch ${visit.edfs.length} EDF`, { do: "fetch" }))),
    mirror(visit));
}

function runs(visit) {
  if (!visit.runs.length) return h("p.hint", "Each run is summed up here as it ends.");
  return table(["Run", "Volumes", "Doses", "Late frames", "Pupil", "Series"],
    visit.runs.map((run, index) => runRow(run, index === visit.runs.length - 1)).reverse());
}

function runRow(run, latest) {
  const { volumes_received: received, volumes_expected: expected, volumes_missed: missed, pupil_coverage: pupil } = run;
  const { completed = 0, ...others } = run.doses;
  const flag = (text) => h("span.flag", `! ${text}`);
  return h("tr", { "data-key": `${run.title} ${run.attempt}` },
    h("td", status(run.problem ? "failed" : "ok", [h("strong", capital(run.title)), run.attempt > 1 && `, attempt ${run.attempt}`]),
      run.problem && h("span.hint", { title: run.problem }, "ended early")),
    h("td", received == null ? "–" : expected ? `${received} of ${expected}` : received,
      missed.length > 0 && flag(missed.length > 3 ? `${missed.length} pulses lost` : `no pulse ${missed.join(", ")}`),
      run.time_zero_certain === false && flag("time zero uncertain")),
    h("td", Object.keys(run.doses).length ? `${completed} completed` : "–", Object.entries(others).map(([outcome, count]) => flag(`${count} ${outcome}`))),
    h("td", run.late_frames ? flag(run.late_frames) : 0),
    h("td", pupil == null ? "–" : `${Math.floor(100 * pupil)}%`),
    h("td", latest
      ? h("div.row", run.series != null && h("strong", run.series),
        form({ do: "series" }, field("number", "Series number", { placeholder: "no.", inputmode: "numeric" }), "Save", { anytime: true }))
      : run.series ?? "–"));
}

// The tabs between phases, in the order of a scan day.

import { h } from "./dom.js";
import { mirror } from "./live.js";
import { act, capital, checkList, field, form, mark, ml, page, set, status, table } from "./parts.js";

const TABS = { Preflight: preflight, Lines: lines, Participant: participant, Runs: runs };

export function tabs(visit) {
  const worst = ["failed", "warning"].find((level) => visit.checks.some((check) => check.status === level));
  const unready = visit.next && visit.lines.some((line) => !line.primed);
  const flags = { Preflight: worst, Lines: unready && "warning" };
  const usual = worst === "failed" || !visit.runs.length ? "Preflight" : unready ? "Lines" : "Runs";
  const names = Object.keys(TABS).filter((tab) => tab !== "Lines" || visit.lines.length);
  const open = page.tab ?? usual;
  return h("section.panel.tabs", { "data-key": "tabs" },
    h("nav", names.map((tab) => set([tab, flags[tab] && mark(flags[tab])], { tab }, { pressed: tab === open }))),
    h("div.sheet", { "data-key": open }, TABS[open](visit)));
}

function preflight(visit) {
  return checkList(visit.checks, ({ status: level, worker }) =>
    worker && level !== "ok" && act("Retry", { do: "retry", worker }));
}

function lines(visit) {
  const off = visit.mouthpiece_in || page.view.state === "STOPPED";
  return [
    visit.mouthpiece_in && h("p", status("info", "Take the mouthpiece out to work on a line.")),
    table(["Line", "1 Load", "2 Prime", "3 At the tip is", "4 Weigh-check"], visit.lines.map((line) => {
      const named = { line: line.name };
      return h("tr", { "data-key": line.name },
        h("td", h("strong", line.name), h("span.hint", `needs ${ml(line.needed_ml)} ml`)),
        h("td", form({ do: "refill", ...named },
          field("ml", `Millilitres in ${line.name}`, { placeholder: "ml", inputmode: "decimal", off: visit.mouthpiece_in }),
          "Loaded", { off: visit.mouthpiece_in })),
        h("td", h("div.row",
          act("Prime", { do: "prime", ...named }, { off, kind: !line.primed && visit.next && "primary" }),
          act("Flush", { do: "flush", ...named }, { off }))),
        h("td", visit.tips.includes(line.name) ? status("ok", line.liquid) : h("div.row.wrap", visit.lines.map(({ liquid }) =>
          act(liquid, { do: "tip", ...named, liquid }, { off: off || !line.primed })))),
        h("td", visit.weighing.includes(line.name)
          ? form({ do: "weigh", ...named }, field("grams", `Grams from ${line.name}`, { placeholder: "g", inputmode: "decimal" }), "Weighed")
          : act("Dispense", { do: "dispense", ...named }, { off: off || !line.primed || !line.dose_ml })));
    })),
    h("p.hint", "Hold each tip over a cup, tared for the weigh-check. Test STOP while a line primes."),
  ];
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
        dosed.map(({ name, dose_ml }) => act(`${dose_ml} ml ${name}`, { do: "practice", line: name }, { off: !visit.mouthpiece_in })),
        !visit.mouthpiece_in && h("span.hint", "The mouthpiece is out.")),
      visit.tracker && row("Tracker", act("Calibrate", { do: "calibrate" }),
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

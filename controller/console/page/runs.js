// The Runs tab: each scan with its figures and its series number.

import { h } from "./dom.js";
import { capital, field, form, set, status, table } from "./parts.js";

const flag = (text) => h("span.flag", `! ${text}`);
const number = (name) => field("number", name, { placeholder: "no.", inputmode: "numeric", maxlength: 9 });
export const extraPulses = (count) => count > 0 && flag(`${count} extra ${count > 1 ? "pulses" : "pulse"}`);

export function seriesForm(visit, command, series, name) {
  return [
    h("div.row.series", h("strong", series ?? "–"), form(command, number(`Series number of ${name}`), "Save", { anytime: true })),
    visit.doubled_series.includes(series) && flag("also another scan's"),
  ];
}

/** What the visit gives: each heading, with its key in a run. */
const outputs = ({ lines, stimulators }) =>
  [(lines.length || !stimulators.length) && ["Doses", "doses"], stimulators.length && ["Stimuli", "stimuli"]].filter(Boolean);

function outcomes(counts) {
  const { completed = 0, ...others } = counts;
  return h("td", Object.keys(counts).length ? `${completed} completed` : "–", Object.entries(others).map(([outcome, count]) => flag(`${count} ${outcome}`)));
}

export function runs(visit) {
  const others = visit.scans.map(({ scan, name, series }) => h("tr", { "data-key": `scan ${scan}` },
    h("td", { colspan: 4 + outputs(visit).length }, status("info", h("strong", name))),
    h("td", seriesForm(visit, { do: "scan", scan, name }, series, name))));
  return [
    visit.runs.length + others.length > 0
      ? table(["Run", "Volumes", ...outputs(visit).map(([heading]) => heading), "Late frames", "Pupil", "Series"], [visit.runs.map((run) => runRow(visit, run)).reverse(), others])
      : h("p.hint", "Each run is summed up here as it ends."),
    visit.phases.some((phase) => phase.volumes) && form({ do: "scan" },
      [field("name", "Other scan", { placeholder: "Another scan, such as a T1 or a field map", maxlength: 80 }), number("Its series number")],
      "Note it", { anytime: true }),
  ];
}

function runRow(visit, run) {
  const { volumes_received: received, volumes_expected: expected, volumes_missed: missed, pupil_coverage: pupil } = run;
  const good = run.status === "completed";
  const remark = run.status === "unusable" ? "set aside" : run.kept ? "kept" : run.problem && "ended early";
  return h("tr", { "data-key": `${run.phase} ${run.attempt}`, class: run.status },
    h("td", status(good ? "ok" : run.status === "unusable" ? "info" : "failed", [h("strong", capital(run.title)), run.name.slice(run.title.length)]),
      remark && h("span.hint", { title: run.reason ?? run.problem }, remark)),
    h("td", received == null ? "–" : expected ? `${received} of ${expected}` : received,
      missed.length > 0 && flag(missed.length > 3 ? `${missed.length} pulses lost` : `no pulse ${missed.join(", ")}`),
      extraPulses(run.extra_pulses),
      run.time_zero_certain === false && flag("time zero uncertain")),
    outputs(visit).map(([, key]) => outcomes(run[key])),
    h("td", run.late_frames ? flag(run.late_frames) : 0),
    h("td", pupil == null ? "–" : `${Math.floor(100 * pupil)}%`),
    h("td", h("div.row.spread", h("div", seriesForm(visit, { do: "series", phase: run.phase, attempt: run.attempt }, run.series, run.name)),
      good && visit.phases[run.phase]?.can_redo && set("Redo…", { deciding: run.phase }, { kind: "quiet" }))));
}

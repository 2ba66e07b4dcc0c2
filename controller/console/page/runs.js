// The Runs tab: each scan with its figures and its series number.

import { control, controls, draftKey, opener } from "./controls.js";
import { h } from "./dom.js";
import { capital, flag, status, table } from "./parts.js";
import { page } from "./state.js";

/** @import { Offer, RunRow, VisitView } from "./view.js" */

/** @param {number} count */
export const extraPulses = (count) => count > 0 && flag(`${count} extra ${count > 1 ? "pulses" : "pulse"}`);

/** @param {VisitView} visit @param {number | null} series @param {Offer} save */
export const seriesForm = (visit, series, save) => h("div",
  h("div.row.series", h("strong", series ?? "–"), control({ ...save, usual: page.drafts.has(draftKey(save, "number")) })),
  series != null && visit.doubled_series.includes(series) && flag("also another scan's"));

/** @param {VisitView} visit */
export function runsTab(visit) {
  const { lines, stimulators } = visit;
  const outputs = /** @type {const} */ (["doses", "stimuli"])
    .filter((kind) => (kind === "doses" ? lines.length || !stimulators.length : stimulators.length));
  const others = visit.scans.map(({ scan, name, series, save, decision }) => h("tr", { "data-key": `scan ${scan}` },
    h("td", { colspan: 4 + outputs.length }, status("info", h("strong", name))),
    h("td", h("div.row.spread", seriesForm(visit, series, save), opener(decision, "Change…")))));
  return [
    visit.runs.length + others.length > 0
      ? table(["Run", "Volumes", ...outputs.map(capital), "Late frames", "Pupil", "Series"], [visit.runs.map((run) => runRow(visit, run, outputs)).reverse(), others])
      : h("p.hint", "Each run is summed up here as it ends."),
    h("div.another", controls(visit.another_scan)),
  ];
}

/** @param {Record<string, number>} counts */
function outcomes(counts) {
  const { completed = 0, ...others } = counts;
  return h("td", Object.keys(counts).length ? `${completed} completed` : "–", Object.entries(others).map(([outcome, count]) => flag(`${count} ${outcome}`)));
}

/** @param {VisitView} visit @param {RunRow} run @param {("doses" | "stimuli")[]} outputs */
function runRow(visit, { phase, attempt, series, summary, remark, reason, save }, outputs) {
  const { title, name = "", volumes_received: received, volumes_expected: expected, volumes_missed: missed, pupil_coverage: pupil } = summary;
  const good = summary.status === "completed";
  const { can_redo, decision } = visit.phases[phase] ?? {};
  return h("tr", { "data-key": `${phase} ${attempt}`, class: summary.status },
    h("td", status(good ? "ok" : summary.status === "unusable" ? "info" : "failed", [h("strong", capital(title)), name.slice(title.length)]),
      remark && h("span.hint", { title: reason }, remark)),
    h("td", received == null ? "–" : expected ? `${received} of ${expected}` : received,
      missed.length > 0 && flag(missed.length > 3 ? `${missed.length} pulses lost` : `no pulse ${missed.join(", ")}`),
      extraPulses(summary.extra_pulses),
      summary.time_zero_certain === false && flag("time zero uncertain")),
    outputs.map((kind) => outcomes(summary[kind] ?? {})),
    h("td", summary.late_frames ? flag(summary.late_frames) : 0),
    h("td", pupil == null ? "–" : `${Math.floor(100 * pupil)}%`),
    h("td", h("div.row.spread", seriesForm(visit, series, save), good && can_redo && decision && opener({ ...decision, opener: "Redo…" }))));
}

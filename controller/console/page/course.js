// The visit's phases, on the left.

import { opener, set } from "./controls.js";
import { h } from "./dom.js";
import { capital, minutes, panel } from "./parts.js";
import { page, underWay } from "./state.js";

/** @import { PhaseRow, VisitView } from "./view.js" */

const SIGNS = { done: "✓", skipped: "–", left_out: "–", current: "▸", later: "" };

/** @param {VisitView} visit */
export const course = (visit) => panel("course", visit.task,
  h("ol", visit.phases.map((phase, index) => phaseRow(visit, phase, index))),
  visit.next && h("div.leave",
    visit.leave_out_runs && opener(visit.leave_out_runs),
    set("Leave this visit…", { leaving: true, deciding: null }, { kind: "quiet", off: underWay() })));

/** @param {VisitView} visit @param {PhaseRow} phase @param {number} index */
function phaseRow(visit, phase, index) {
  const live = phase.status === "current" ? visit.live : null;
  const { volumes, exact, duration_s } = live ?? phase; // a repeat is longer than what was left of the run
  const length = volumes ? `${exact ? "" : "≤ "}${volumes} vol` : `${exact ? "" : "~"}${minutes(duration_s)}`;
  const chosen = page.deciding === visit.leave_out_runs?.key ? visit.remaining_runs.includes(index) : page.deciding === phase.decision?.key;
  return h("li", { class: `${phase.status} ${phase.is_run ? "run" : ""} ${chosen ? "chosen" : ""}`, title: phase.reason },
    h("span.sign", SIGNS[phase.status]),
    h("span.name", capital(phase.title)),
    h("span.about", (!live && phase.remark) || length),
    h("span.more", phase.decision && !underWay() && opener(phase.decision, "⋯")));
}

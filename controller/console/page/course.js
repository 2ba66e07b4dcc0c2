// The visit's phases on the left, and the card that asks the reason for changing them.

import { h } from "./dom.js";
import { act, capital, field, form, minutes, page, panel, set, underWay } from "./parts.js";

const SIGNS = { done: "✓", skipped: "–", left_out: "–", current: "▸", later: "" };

export function course(visit) {
  return panel("course", visit.task,
    h("ol", visit.phases.map((phase, index) => phaseRow(visit, phase, index))),
    page.view.state !== "FINISHED" && h("div.leave",
      visit.remaining_runs.length > 0 && set("Leave out remaining runs…", { deciding: "runs" }, { kind: "quiet", off: underWay() }),
      set("Leave this visit…", { leaving: true, deciding: null }, { kind: "quiet", off: underWay() })));
}

const verb = (phase) => (phase.can_redo ? (phase.status === "left_out" ? "Put back" : "Redo") : phase.can_leave_out ? "Leave out" : null);

function phaseRow(visit, phase, index) {
  const broken = phase.status === "current" && visit.next?.can_skip;
  // A repeat is longer than what was left of the run.
  const { volumes } = (phase.status === "current" && visit.live) || phase;
  const about = phase.status === "skipped" ? "skipped"
    : phase.status === "left_out" ? "left out"
    : broken ? (visit.next.paused ? "paused" : "interrupted")
    : volumes ? `${phase.exact ? "" : "≤ "}${volumes} vol`
    : `${phase.exact ? "" : "~"}${minutes(phase.duration_s)}`;
  const chosen = page.deciding === "runs" ? visit.remaining_runs.includes(index) : page.deciding === index;
  return h("li", { class: `${phase.status} ${phase.is_run ? "run" : ""} ${chosen ? "chosen" : ""}`, title: phase.reason },
    h("span.sign", SIGNS[phase.status]),
    h("span.name", capital(phase.title)),
    h("span.about", about),
    h("span.more", verb(phase) && !underWay() && set("⋯", { deciding: index }, { kind: "quiet", name: `${verb(phase)} ${phase.title}…` })));
}

/** Shown in place of the next step while the operator is deciding. */
export function decisionCard(visit) {
  const { deciding } = page;
  const phase = visit.phases[deciding];
  if (deciding === "runs" && visit.remaining_runs.length) {
    const titles = visit.remaining_runs.map((index) => visit.phases[index].title);
    const rest = visit.phases.filter((p, index) => ["current", "later"].includes(p.status) && !visit.remaining_runs.includes(index));
    return card("Leave out the remaining runs", { do: "leave_out_runs" }, "Leave them out",
      `This leaves out ${titles.join(", ")}. ${rest.length ? `Still to come: ${rest.map((p) => p.title).join(", ")}.` : "That ends the visit."}`);
  }
  if (!phase || !verb(phase)) return null;
  const effects = {
    "Put back": "It takes its place in the visit again.",
    Redo: "What was recorded is kept, marked as unusable, and it is done again from its start. Any liquid still counts towards the limit.",
    "Leave out": "The visit goes on without it. You can put it back.",
  };
  const action = verb(phase);
  return card(`${action} ${phase.title}`, { do: phase.can_redo ? "redo" : "leave_out", phase: deciding }, action, effects[action]);
}

const card = (title, command, label, effect) => panel("next deciding", "Decide",
  h("h3", title),
  h("p", effect),
  h("div.row",
    form(command, field("reason", "Reason", { placeholder: "The reason, for the report", maxlength: 2000 }), label, { kind: "primary" }),
    set("Cancel", { deciding: null })));

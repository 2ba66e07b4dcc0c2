// The card that says what to do now, or asks for a decision.

import { control, decisionForm, remedies, set } from "./controls.js";
import { h } from "./dom.js";
import { capital, figure, mark, panel, reportLink, status, stopList } from "./parts.js";
import { page } from "./state.js";

/** @import { CheckRow, VisitView } from "./view.js" */

/** @param {VisitView} visit */
export function card(visit) {
  const decisions = [visit.leave_out_runs, ...[...visit.phases, ...visit.scans].map(({ decision }) => decision)];
  const decision = decisions.find((one) => one && one.key === page.deciding);
  if (decision) return panel("next deciding", "Decide", h("h3", decision.title), decisionForm(decision));

  const shown = page.leaving ? visit.leaving : visit.now;
  const { title, causes = [], offers = [], steps = [], figures = [], options = [], blockers = [] } = shown;
  const stopped = page.view?.state === "STOPPED" && !page.leaving;
  return panel(stopped ? "next stopped" : "next", shown.heading,
    title && h("div.lead", h("h3", capital(title)),
      page.leaving && set("Stay", { leaving: false }),
      shown.bonus && figure("Bonus to pay", shown.bonus, null, { id: "bonus" }),
      shown.report && reportLink(shown.report, "Open the report"),
      offers.length > 0 && h("div.row.wrap", offers.map((offer, index) => control(offer, { kind: index === offers.length - 1 ? "large" : "" })))),
    causes.map((cause, index) => h("p.cause", { class: (index > 0 || !stopped) && "second" }, cause)),
    shown.warnings?.map((text) => status("warning", text)),
    stopped && stopList(visit.stops.filter((stop) => visit.lines.length || !stop.confirmed)),
    steps.length > 0 && h("ol.steps", steps.map((step) => stepRow(step))),
    shown.notes?.map((text) => h("p.brief", text)),
    figures.length > 0 && h("div.figures", figures.map(({ label, value, unit }) => figure(label, value, unit))),
    shown.hints?.map((text) => h("p.hint", text)),
    options.length > 0 && h("div.options", options.map(({ name, text, setting, offer }) =>
      h("div.option", h("strong", name), h("span", text, setting && h("b", setting)), control(offer)))),
    blockers.length > 0 && h("ul.blockers", blockers.map((step) => stepRow(step, capital(step.device)))));
}

/** @param {CheckRow} step @param {string} [device] */
const stepRow = (step, device) => h("li", { class: step.level, "data-key": `${step.device} ${step.step}` },
  mark(step.level), device && h("strong", device), h("span", `${step.message} ${step.fix}`), remedies(step));

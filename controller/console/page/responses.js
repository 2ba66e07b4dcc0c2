// The participant's answers in the phase under way, so that sleep shows while it can be mended.

import { h } from "./dom.js";
import { panel, percent, status } from "./parts.js";

/** @import { PhasePerformance, Responses } from "./view.js" */

/** @param {PhasePerformance} performance @param {number} trials of the whole phase */
export function responses({ asked, missed, missed_in_a_row, responses: charts, lapses }, trials) {
  const across = (/** @type {number} */ trial) => percent((trial - 0.5) / Math.max(trials, 1));
  const verdict = missed_in_a_row > 1 ? status("failed", `No answer in the last ${missed_in_a_row} trials`)
    : asked > 0 && status(missed.length ? "warning" : "ok", `${asked - missed.length} of ${asked} answered`);
  return panel("responses", ["Responses", verdict],
    lapses.map((text) => status("warning", text)),
    charts.map((one) => chart(one, across)),
    missed.length > 0 && h("div.lane", h("span.label", "no answer"),
      h("svg", missed.map((trial) => h("text.fault", { x: across(trial), y: "50%" }, "✕")))));
}

/** @param {Responses} chart @param {(trial: number) => string} across */
function chart({ name, series }, across) {
  const values = series.flatMap((one) => one.values);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const up = (/** @type {number} */ value) => percent(high > low ? 0.9 - (0.8 * (value - low)) / (high - low) : 0.5);
  return h("div.chart",
    h("div.lane", h("span.label", { title: name }, name),
      h("svg", { role: "img", "aria-label": `${name}, by trial` }, series.map((one, index) =>
        h("g", { class: `series-${index}` }, one.trials.map((trial, at) => h("circle", { cx: across(trial), cy: up(one.values[at]), r: 4 })))))),
    h("div.row.wrap.means", series.map(({ condition, mean }, index) =>
      h("span", { class: `series-${index}` }, `● ${condition} mean ${mean.toFixed(2)}`))));
}

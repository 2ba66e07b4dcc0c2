// The trace of each sampled input, such as a grip.

import { h } from "./dom.js";
import { panel, status } from "./parts.js";

/** @import { SignalRow } from "./view.js" */

/** @param {SignalRow[]} signals */
export const signalPanel = (signals) => panel("signals", "Signals", h("div.traces", signals.map(signal)));

/** @param {SignalRow} row */
function signal({ name, units, value, window_s, samples }) {
  const values = samples.flatMap((one) => one.value ?? []);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const path = line(samples, (ago_s) => 1 - ago_s / window_s, (one) => 0.9 - 0.8 * (one - low) / (high - low || 1));
  return h("div.signal", { "data-key": name },
    h("div.reading", h("span", name),
      value == null ? status("warning", "lost") : h("span", `${Number(value.toPrecision(3))} ${units === "arbitrary" ? "" : units}`)),
    h("svg.trace", { class: value == null && "old", role: "img", "aria-label": `${name}, last ${window_s} s`, viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      h("path", { d: path })));
}

/** An SVG path through samples, broken where a value is lacking.
 * @param {SignalRow["samples"]} samples
 * @param {(ago_s: number) => number} across @param {(value: number) => number} down */
export function line(samples, across, down) {
  let pen = "M";
  return samples.map(({ ago_s, value }) => {
    const stroke = value == null ? "" : `${pen}${across(ago_s).toFixed(4)} ${down(value).toFixed(4)}`;
    pen = value == null ? "M" : "L";
    return stroke;
  }).join("");
}

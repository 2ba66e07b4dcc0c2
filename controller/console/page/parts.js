// What all panels share: signs, figures, panels and tables.

import { h } from "./dom.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { PumpStop } from "./view.js" */

/** @type {Record<string, string>} */
const MARKS = { ok: "✓", warning: "!", failed: "✕", error: "✕", todo: "", note: "✎", info: "i" };
/** @param {string} level */
export const mark = (level) => h("span.mark", { class: level, role: "img", "aria-label": level }, MARKS[level]);
/** @param {string} level @param {Child} text */
export const status = (level, text) => h("span.status", { class: level }, mark(level), h("span", text));
/** @param {Child} text */
export const flag = (text) => h("span.flag", "! ", text);

/** @param {Child} label @param {Child} value @param {Child} [unit] @param {Attributes} [more] */
export const figure = (label, value, unit, more = {}) =>
  h("div.figure", more, h("span.label", label), h("span.value", value, !!unit && h("small", " ", unit)));

/** @param {string} name @param {Child} title @param {Child[]} content */
export const panel = (name, title, ...content) =>
  h("section.panel", { class: name, "data-key": name }, title && h("h2", title), content);

/** @param {string[]} headings @param {Child} rows */
export const table = (headings, rows) =>
  h("table", h("thead", h("tr", headings.map((text) => h("th", text)))), h("tbody", rows));

/** @param {number} duration_s */
export function minutes(duration_s) {
  const whole = Math.max(Math.round(duration_s), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

/** @param {number | null} volume */
export const ml = (volume) => (volume == null ? "?" : volume.toFixed(1));
/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
/** @param {number} share */
export const percent = (share) => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(2)}%`;
/** @param {string} key @param {string} label */
export const reportLink = (key, label) => h("a.button", { href: `report/${key}`, target: "_blank" }, label);

/** @param {PumpStop[]} stops */
export const stopList = (stops) => h("div.stops", stops.map(({ line, confirmed, problem }) => confirmed
  ? status("ok", `Pump ${line} confirmed stopped`)
  : status("failed", `Pump ${line} is NOT confirmed stopped: cut its power. ${problem ?? ""}`)));

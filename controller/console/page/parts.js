// What all panels share: the page's own small state, controls, and ways to write a figure.

import { h } from "./dom.js";

/** None of this is the visit's, so a reload loses nothing. */
export const page = {
  view: null,
  stale: false,
  asking: false, // a command awaits its answer
  answer: null, // {level, text}
  tab: null,
  protocol: null,
  faults: false,
  confirming: null,
  leaving: false, // the steps before leaving the visit are shown
  deciding: null, // the index of a phase to redo or leave out, or "runs"
  query: null, // {text, go}: a command that waits to be confirmed
};

export const underWay = () => ["ARMED", "RUNNING"].includes(page.view?.state);
export const typingLocked = () => underWay() && page.view.typed_keys.length > 0;
const occupied = (anytime) => page.stale || (!anytime && (page.asking || !!page.view.busy));

/** A button that sends `command`. With `anytime` it works while another is carried out.
 * With a `query` it asks first. `amount` is shown after its label. */
export function act(label, command, { kind, off, anytime, title, pressed, query, amount } = {}) {
  return h("button", {
    type: "button", class: kind, title, disabled: occupied(anytime) || !!off,
    "data-command": JSON.stringify(command), "data-anytime": !!anytime, "data-query": query,
    "aria-pressed": pressed === undefined ? null : String(pressed),
    "aria-label": amount && label, "aria-description": amount,
  }, label, amount && h("small", amount));
}

/** A button that changes the page alone. */
export function set(label, change, { kind, off, pressed, name } = {}) {
  return h("button", {
    type: "button", class: kind, disabled: !!off, "data-set": JSON.stringify(change), "aria-label": name, title: name,
    "aria-pressed": pressed === undefined ? null : String(pressed),
  }, label);
}

/** Sends `command` with the values of its fields. */
export function form(command, fields, label, { kind, off, anytime, query } = {}) {
  const { do: key, line, finding, phase } = command;
  return h("form", { "data-key": key + line + finding + phase, "data-form": JSON.stringify(command), "data-anytime": !!anytime, "data-query": query },
    fields,
    h("button", { class: kind, disabled: occupied(anytime) || !!off }, label));
}

export const field = (name, label, { tag = "input", off, ...more } = {}) =>
  h("span.field", { class: name }, h(tag, {
    name, "aria-label": label, autocomplete: "off", spellcheck: "false", required: true,
    disabled: !!off || typingLocked(), ...more,
  }));

const MARKS = { ok: "✓", warning: "!", failed: "✕", error: "✕", todo: "", note: "✎", info: "i" };
export const mark = (level) => h("span.mark", { class: level, role: "img", "aria-label": level }, MARKS[level]);
export const status = (level, text) => h("span.status", { class: level }, mark(level), h("span", text));

export const figure = (label, value, unit, more = {}) =>
  h("div.figure", more, h("span.label", label), h("span.value", value, unit && h("small", ` ${unit}`)));

export const panel = (name, title, ...content) =>
  h("section.panel", { class: name, "data-key": name }, title && h("h2", title), content);

export const table = (headings, rows) =>
  h("table", h("thead", h("tr", headings.map((text) => h("th", text)))), h("tbody", rows));

export function minutes(duration_s) {
  const whole = Math.max(Math.round(duration_s), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export const visitName = ({ subject, session }) => `sub-${subject}${session ? ` ses-${session}` : ""}`;
export const ml = (volume) => (volume == null ? "?" : volume.toFixed(1));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const percent = (share) => `${(100 * Math.min(Math.max(share, 0), 1)).toFixed(2)}%`;

export const stopList = (stops) => stops.map(({ line, confirmed, problem }) => confirmed
  ? status("ok", `Pump ${line} confirmed stopped`)
  : status("failed", `Pump ${line} is NOT confirmed stopped: cut its power. ${problem ?? ""}`));

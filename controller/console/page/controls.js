// Buttons and forms. The view says what is on offer, and app.js sends what is pressed.

import { h } from "./dom.js";
import { capital, mark } from "./parts.js";
import { page, typingLocked, underWay } from "./state.js";

/** @import { Child } from "./dom.js" */
/** @import { Decision, Field, CheckRow, Offer, OfferRow } from "./view.js" */

/** @param {Offer} offer @param {string} name */
export const draftKey = (offer, name) => `${JSON.stringify(offer.action)} ${name}`;

/** An offer's button, in a form if it has fields. `more` adds arguments to its command.
 * @param {Offer} offer @param {{ kind?: string, label?: Child, more?: object }} [options] */
export function control(offer, { kind, label, more } = {}) {
  const { action, fields = [], query, confirm, anytime, amount, pressed } = offer;
  const occupied = !anytime && (page.asking || !!page.view?.busy || underWay());
  const request = { "data-anytime": anytime, "data-query": query, "data-confirm": confirm };
  const command = JSON.stringify({ ...action, ...more });
  const look = {
    class: [offer.usual && "primary", offer.quiet && "quiet", kind].filter(Boolean).join(" "),
    disabled: page.stale || occupied || !offer.enabled || (fields.length > 0 && typingLocked()),
    "aria-pressed": pressed == null ? null : String(pressed),
    "aria-label": amount ? offer.label : null, "aria-description": amount || null,
  };
  const content = [label ?? offer.label, amount && h("small", amount)];
  if (!fields.length) return h("button", { type: "button", "data-command": command, ...request, ...look }, content);
  return h("form", { "data-key": JSON.stringify(action) + offer.label, "data-form": command, ...request },
    fields.map((one) => field(offer, one)), h("button", look, content));
}

/** @param {Offer[]} offers */
export const controls = (offers) => offers.map((offer) => control(offer));

/** @param {Offer} offer @param {Field} field */
function field(offer, { name, label, placeholder, required, numeric, longest, choices = [], value }) {
  const common = { name, "aria-label": label, disabled: typingLocked() || (!offer.enabled && name !== "level") };
  if (choices.length) return h("select", { ...common, "data-key": choices[0] }, choices.map((choice) => h("option", choice)));
  return h("span.field", { class: name }, h(name === "text" ? "textarea" : "input", {
    ...common, required, maxlength: longest, value: value || null, inputmode: numeric && "decimal", dir: "auto",
    placeholder: typingLocked() && name === "text" ? "Typing is locked: the box is a keyboard." : placeholder,
    autocomplete: "off", spellcheck: "false", "data-draft": draftKey(offer, name),
  }));
}

/** A button that changes the page alone.
 * @param {Child} label @param {Partial<typeof page>} change
 * @param {{ kind?: string | false, off?: boolean, pressed?: boolean, name?: string }} [options] */
export function set(label, change, { kind, off, pressed, name } = {}) {
  return h("button", {
    type: "button", class: kind, disabled: off, "data-set": JSON.stringify(change), "aria-label": name, title: name,
    "aria-pressed": pressed === undefined ? null : String(pressed),
  }, label);
}

/** @param {Decision} decision @param {string} [label] in place of its own words */
export const opener = ({ key, opener: words }, label) =>
  set(label ?? words, { deciding: key, leaving: false }, { kind: "quiet", off: underWay(), name: label && words });

/** @param {Decision} decision */
export const decisionForm = ({ effect, offers }) => [
  effect && h("p", effect),
  h("div.row.wrap", offers.map((offer) => control(offers.length > 1 ? offer : { ...offer, usual: true })), set("Cancel", { deciding: null })),
];

/** @param {OfferRow} row @param {Child} [more] */
export const offerRow = ({ title, offers }, more) => h("li", h("strong", title), h("div.row.wrap", controls(offers), more));

/** @param {CheckRow} finding */
export const remedies = ({ offers, link }) => h("div.row.wrap", controls(offers),
  link && page.tab !== link.tab && set(link.label, { tab: link.tab }, { kind: link.usual && "primary" }));

/** The readiness list.
 * @param {CheckRow[]} checks */
export const checkList = (checks) => h("ul.checks", checks.map((check) => {
  const { device, step, level, message, fix, overruled } = check;
  return h("li", { class: level, "data-key": `${device} ${step}` }, mark(level), h("strong", capital(device)),
    h("span", message, (overruled || fix) && h("span.fix", overruled ? `Overruled: ${overruled}` : fix)), remedies(check));
}));

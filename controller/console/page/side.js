// Always in view during a visit: the liquid, the stimulators, the signals, and the log with its alerts and notes.

import { control, controls } from "./controls.js";
import { h } from "./dom.js";
import { syringes } from "./lines.js";
import { mark, panel } from "./parts.js";
import { signalPanel } from "./signals.js";
import { stimulatorPanel } from "./stimulators.js";

/** @import { Entry, VisitView } from "./view.js" */

/** @param {VisitView} visit */
export const side = (visit) => h("div.side",
  visit.lines.length > 0 && syringes(visit), visit.stimulators.length > 0 && stimulatorPanel(visit),
  visit.signals.length > 0 && signalPanel(visit.signals), log(visit));

/** @param {Entry} entry */
const entryRow = ({ id, time, where, level, text, seen, times = 1, offer }) =>
  h("li", { "data-key": id, class: `${level} ${seen ? "" : "unseen"}` },
    mark(level),
    h("div", h("p", { dir: "auto" }, text), h("span.hint", [time, where, times > 1 && `${times} times`].filter(Boolean).join(" · "))),
    offer && control(offer));

/** @param {VisitView} visit */
function log(visit) {
  const unseen = visit.log.filter((entry) => !entry.seen);
  // New alerts have a list of their own, so scrolling back through the log cannot hide them.
  return panel("log", ["Alerts and notes", unseen.length > 0 && h("span.count", `${unseen.length} new`)],
    h("ol.pinned", { "aria-live": "assertive", "data-key": unseen[0]?.id }, unseen.map(entryRow)),
    h("ol.past", { "aria-live": "polite" }, visit.log.filter((entry) => entry.seen).map(entryRow)),
    visit.presets.length > 0 && h("div.presets", controls(visit.presets)),
    controls(visit.note));
}

// The lines: the tab in which they are made ready, and the syringes at the side.

import { controls } from "./controls.js";
import { h } from "./dom.js";
import { mark, ml, panel, percent, status, table } from "./parts.js";

/** @import { LineRow, VisitView } from "./view.js" */

/** @param {VisitView} visit */
export const linesTab = (visit) => [
  table(["Line", "1 Load", "2 Prime", "3 At the tip is", "4 Weigh-check"], visit.lines.map(lineRow)),
  h("p.hint", visit.mouthpiece_in ? "Lines can be worked on only while the mouthpiece is out."
    : "Hold each tip over a cup, tared for the weigh-check. Test STOP while a line primes."),
];

/** @param {LineRow} line */
function lineRow({ name, step, load_ml, needed_ml, chosen_in, outlet, tip_named, weighed, work }) {
  const toLoad = (step === "new_tube" || step === "load") && !chosen_in;
  const need = !needed_ml ? "no more needed" : toLoad ? `load ${ml(load_ml)} ml` : `needs ${ml(needed_ml)} ml`;
  const marks = [null, null, tip_named && mark("ok"), weighed && mark(weighed.passed ? "ok" : "failed")];
  return h("tr.line", { "data-key": name },
    h("td", h("strong", name), h("span.hint", need), outlet === "tap" && h("span.hint", "check at the tap")),
    chosen_in
      ? h("td", { colspan: 4 }, status("info", `Wait: the participant chooses this liquid in ${chosen_in}.`))
      : work.map((offers, column) => h("td", h("div.row.wrap", controls(offers), marks[column]))));
}

/** @param {VisitView} visit */
export const syringes = (visit) => panel("liquid",
  ["Syringes", h("span.legend", `given ${ml(visit.total_ml + visit.other_visits_ml)} of ${visit.limit_ml} ml allowed`)],
  h("div.syringes", visit.lines.map(syringe)),
  h("div.row.spread", h("strong", "Mouthpiece"), h("div.switch", { id: "mouthpiece" }, controls(visit.mouthpiece))));

/** @param {LineRow} line */
function syringe({ name, liquid, holds, left_ml, holds_ml, needed_ml, to_do, barred, alarm, refill_before }) {
  const share = (/** @type {number} */ volume) => percent(volume / (holds_ml || 1));
  const known = holds != null && left_ml != null;
  return h("div.syringe",
    h("div.row.spread", h("strong", name),
      known ? h("span.left", ml(left_ml), h("small", holds === liquid ? " ml" : ` ml of ${holds}`)) : h("span.hint", "contents not known")),
    h("svg", h("rect.track", { width: "100%", height: "100%", rx: 3 }),
      h("rect.fill", { class: (refill_before.length > 0 || holds !== liquid) && "short", width: share(known ? left_ml : 0), height: "100%", rx: 3 }),
      needed_ml > 0 && h("line.need", { x1: share(needed_ml), x2: share(needed_ml), y1: -3, y2: 13 })),
    h("div.row.spread",
      h("span.hint", needed_ml > 0 ? `${ml(needed_ml)} ml still needed` : "no more needed"),
      alarm ? status("failed", "alarm") : barred ? status("failed", "barred") : to_do && status("todo", to_do)),
    refill_before.length > 0 && status("warning", `Refill before ${refill_before.join(" and ")}`));
}

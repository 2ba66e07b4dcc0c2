// Stimulators: where the electrodes are, and the work-up that finds each one's level.

import { controls, offerRow } from "./controls.js";
import { h } from "./dom.js";
import { capital, flag, panel, status, table } from "./parts.js";
import { page } from "./state.js";

/** @import { StimulatorRow, VisitView } from "./view.js" */

/** @param {StimulatorRow} stimulator */
const levelOf = ({ level, level_tried }) => level == null
  ? status("todo", "No level is chosen")
  : status(level_tried ? "ok" : "warning", `Level ${level}${level_tried ? "" : ", never tried"}`);

/** @param {VisitView} visit */
export const stimulatorPanel = (visit) => panel("stimulators", "Stimulators", visit.stimulators.map((one) =>
  h("div.stimulator", { "data-key": one.name },
    h("div.row.spread", h("strong", one.name), h("span.hint", one.given == null ? "not fired in this visit" : `given ${one.given} of ${one.limit} allowed`)),
    one.given != null && levelOf(one),
    h("div.row.spread", h("span", "Electrodes"), h("div.switch", controls(one.switch))))));

/** @param {VisitView} visit */
export const workUpTab = (visit) => visit.stimulators.map((one) => {
  if (!one.work_up) return null;
  const { tries, tries_left, hindrance, rows } = one.work_up;
  return h("div.workup", { "data-key": one.name },
    h("div",
      h("p.hint", `${capital(one.name)}: set each level by hand on the device, starting low. pavctl only triggers it.`),
      hindrance && status("info", hindrance),
      h("ul.tasks", rows.map((row) => offerRow(row, !row.offers.length && h("span.hint", "Try a level first.")))),
      levelOf(one)),
    h("div",
      h("p.hint", `${tries.length} tried, ${tries_left} left`),
      tries.length > 0 && table(["Try", "Level", "Rating"], tries.map(({ level, rating, outcome }, index) =>
        h("tr", h("td", index + 1), h("td", { dir: "auto" }, level, outcome !== "completed" && !page.view?.busy && flag(outcome)),
          h("td", { dir: "auto" }, rating ?? "–"))).reverse())));
});

// The tabs between phases, in the order of a scan day.

import { checkList, draftKey, offerRow, set } from "./controls.js";
import { h } from "./dom.js";
import { linesTab } from "./lines.js";
import { mirror } from "./live.js";
import { mark, status } from "./parts.js";
import { runsTab } from "./runs.js";
import { page } from "./state.js";
import { workUpTab } from "./stimulators.js";

/** @import { Child } from "./dom.js" */
/** @import { TabRow, VisitView } from "./view.js" */

/** @type {Record<TabRow["name"], (visit: VisitView) => Child>} */
const TABS = {
  Preflight: (visit) => checkList(visit.checks), Lines: linesTab, Participant: participantTab, "Work-up": workUpTab, Runs: runsTab,
};

/** @param {VisitView} visit */
export function tabs(visit) {
  const unsaved = visit.runs.some(({ save }) => page.drafts.has(draftKey(save, "number")));
  // These stay open once their work is done, for the weigh-check and for the saved number.
  if (unsaved || visit.usual_tab === "Lines") page.tab ??= unsaved ? "Runs" : "Lines";
  const open = visit.tabs.find(({ name }) => name === page.tab)?.name ?? visit.usual_tab;
  return h("section.panel.tabs", { "data-key": "tabs" },
    h("nav", visit.tabs.map(({ name, flag }) => set([name, flag && mark(flag)], { tab: name }, { pressed: name === open }))),
    h("div.sheet", { "data-key": open }, TABS[open](visit)));
}

/** @param {VisitView} visit */
function participantTab(visit) {
  const { buttons, pulses, stray } = visit;
  return h("div.participant",
    h("ul.tasks",
      visit.participant.map((row) => offerRow(row)),
      buttons.length > 0 && offerRow({ title: "Buttons", offers: [] }, [
        buttons.map(({ count, lit }, index) =>
          h("span.key", { class: `${count ? "heard" : ""} ${lit ? "lit" : ""}`, title: `${count} presses` }, index + 1, count > 0 && " ✓")),
        stray && status("warning", `Unknown key “${stray}”. Check the box's mode.`)]),
      pulses != null && offerRow({ title: "Scanner", offers: [] },
        [h("span.lamp", { "data-key": pulses, class: visit.pulsing && "flash" }), `${pulses} pulses heard`])),
    mirror(visit));
}

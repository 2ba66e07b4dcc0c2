// The whole page: the state on top, the visit on the left, the work in the middle.

import { card } from "./card.js";
import { control, controls, set } from "./controls.js";
import { course } from "./course.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { lobby } from "./lobby.js";
import { mark, panel } from "./parts.js";
import { side } from "./side.js";
import { page } from "./state.js";
import { tabs } from "./tabs.js";

/** @import { TrainingView, VisitView } from "./view.js" */

/** @type {Record<string, string>} */
const SIGNS = { ARMED: "◆", RUNNING: "▶", STOPPED: "■", FINISHED: "✓", "NO CONTACT": "✕" };

export function frame() {
  const { view } = page;
  if (!view) return header();
  const { visit } = view;
  return [
    header(),
    h("main", { class: `${visit ? "visit" : "lobby"} ${page.stale ? "stale" : ""}`, "data-key": !!visit },
      visit ? [course(visit), h("div.work", work(visit)), side(visit)] : view.lobby && lobby(view.lobby)),
    view.training && footer(view.training),
    answer(),
  ];
}

/** @param {VisitView} visit */
function work(visit) {
  if (page.view?.state === "STARTING") return panel("next", "Next", h("p.brief", "Each device is being connected and checked."));
  return visit.live ? live(visit, visit.live) : [card(visit), tabs(visit)];
}

function header() {
  const { view, stale } = page;
  const state = stale ? "NO CONTACT" : view?.state ?? "CONNECTING";
  const line = stale
    ? "The controller is silent, and all below is old. A run may still be going on. Look at its terminal."
    : view?.busy ? `${view.busy}…` : view?.headline;
  const visit = view?.visit;
  return h("header", { "data-state": state },
    h("div.state", h("span.sign", { "aria-hidden": "true" }, SIGNS[state] ?? "○"), h("h1", { id: "state", "aria-live": "assertive" }, state)),
    h("p.headline", { class: !!view?.busy && !stale && "busy" }, line),
    view && h("div.who",
      h("strong", visit ? `sub-${visit.subject}${visit.session ? ` ses-${visit.session}` : ""}` : "pavctl"),
      view.simulated ? h("span.badge", "SIMULATED") : h("span", view.rig)));
}

/** @param {TrainingView} training */
const footer = ({ room, faults, speeds }) => h("footer",
  h("span.label", "Training rig"),
  controls(room),
  h("div.menu",
    set("Faults ▴", { faults: !page.faults }, { pressed: page.faults }),
    page.faults && h("div.faults", faults.map((offer) => control(offer, { label: [h("strong", offer.label), h("span", offer.effect)] })))),
  h("span.label.push", "Speed"),
  h("div.switch", controls(speeds)));

function answer() {
  const { query, answer: shown } = page;
  if (query && shown?.level !== "error") {
    return h("div.answer.warning", { id: "query", role: "alertdialog" }, mark("warning"), h("p", query.text),
      h("button", { type: "button", "data-confirms": true }, query.confirm), set("No", { query: null }));
  }
  return shown && h("div.answer", { id: "answer", class: shown.level, role: "alert" },
    mark(shown.level), h("p", shown.text), set("OK", { answer: null }));
}

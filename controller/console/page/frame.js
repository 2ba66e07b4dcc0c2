// The whole page: the state on top, the visit on the left, the work in the middle.

import { course, decisionCard } from "./course.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { lobby } from "./lobby.js";
import { nextCard } from "./next.js";
import { act, mark, page, panel, set, underWay, visitName } from "./parts.js";
import { tabs } from "./setup.js";
import { side } from "./side.js";

const SIGNS = { ARMED: "◆", RUNNING: "▶", STOPPED: "■", FINISHED: "✓", "NO CONTACT": "✕" };

export function frame() {
  const { view } = page;
  if (!view) return header();
  const { visit } = view;
  return [
    header(),
    h("main", { class: `${visit ? "visit" : "lobby"} ${page.stale ? "stale" : ""}`, "data-key": !!visit },
      visit ? [course(visit), h("div.work", work(visit)), side(visit)] : view.lobby && lobby(view.lobby)),
    footer(view),
    answer(),
  ];
}

function work(visit) {
  if (page.view.state === "STARTING") return panel("next", "Next", h("p.brief", "Each device is being connected and checked."));
  return underWay() && visit.live ? live(visit) : [decisionCard(visit) ?? nextCard(visit), tabs(visit)];
}

function header() {
  const { view, stale } = page;
  const state = stale ? "NO CONTACT" : view?.state ?? "CONNECTING";
  const line = stale
    ? "The controller is silent, and all below is old. A run may still be going on. Look at its terminal."
    : view?.busy ? `${view.busy}…` : view?.headline;
  return h("header", { "data-state": state },
    h("div.state", h("span.sign", { "aria-hidden": "true" }, SIGNS[state] ?? "○"), h("h1", { id: "state", "aria-live": "assertive" }, state)),
    h("p.headline", { class: view?.busy && !stale && "busy" }, line),
    view && h("div.who",
      h("strong", view.visit ? visitName(view.visit) : "pavctl"),
      view.simulated ? h("span.badge", "SIMULATED") : h("span", view.rig)));
}

function footer({ training, visit, state }) {
  if (!training || !visit) return null;
  const train = (label, command, more) => act(label, command, { anytime: true, ...more });
  const armed = state === "ARMED" && training.can_scan;
  return h("footer",
    h("span.label", "Training rig"),
    train("Start the scanner", { do: "scanner" }, { off: !armed, kind: armed && "primary" }),
    train("Press the buttons", { do: "buttons" }, { off: underWay() || !visit.buttons.length }),
    h("div.menu",
      set("Faults ▴", { faults: !page.faults }, { pressed: page.faults }),
      page.faults && h("div.faults", training.faults.map(([name, text]) =>
        train([h("strong", name), h("span", text)], { do: "fault", name })))),
    h("span.label.push", "Speed"),
    h("div.switch", [1, 4, 16, 64].map((times) =>
      train(`${times}×`, { do: "speed", times }, { pressed: training.speed === times }))));
}

function answer() {
  const { query, answer: shown } = page;
  if (query && shown?.level !== "error") {
    return h("div.answer.warning", { id: "query", role: "alertdialog" }, mark("warning"), h("p", query.text),
      h("button.primary", { type: "button", "data-confirms": true }, "Yes"), set("No", { query: null }));
  }
  return shown && h("div.answer", { id: "answer", class: shown.level, role: "alert" },
    mark(shown.level), h("p", shown.text), set("OK", { answer: null }));
}

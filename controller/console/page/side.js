// Always in view during a visit: the liquid, the stimulators, and the log with its alerts and notes.

import { h } from "./dom.js";
import { act, field, form, mark, ml, panel, percent, status, typingLocked, underWay } from "./parts.js";
import { stimulatorPanel } from "./stimulators.js";

const PRESETS = ["Moved", "Coughed", "Eyes closed", "Spoke"];

export const side = (visit) => h("div.side", visit.lines.length > 0 && liquid(visit),
  visit.stimulators.length > 0 && stimulatorPanel(visit), log(visit));

function liquid(visit) {
  const known = !visit.checks.some((check) => check.step === "locate_mouthpiece");
  const mouthpiece = (label, inserted) =>
    act(label, { do: "mouthpiece", inserted }, { pressed: known && visit.mouthpiece_in === inserted, off: underWay() });
  return panel("liquid", ["Syringes", h("span.legend", `given ${ml(visit.total_ml + visit.other_visits_ml)} of ${visit.limit_ml} ml allowed`)],
    h("div.syringes", visit.lines.map((line) => syringe(line, visit))),
    h("div.row.spread", h("strong", "Mouthpiece"), h("div.switch", { id: "mouthpiece" }, mouthpiece("Out", false), mouthpiece("In", true))));
}

const STEPS = { measure_tube: "tube not measured", new_tube: "used tube", load: "not loaded", prime: "not primed", name_tip: "tip not named" };

function syringe({ name, liquid, holds, left_ml, holds_ml, needed_ml, step, barred, alarm, refill_before, chosen_in, used_by_other }) {
  const share = (volume) => percent(volume / (holds_ml || 1));
  const known = holds != null && left_ml != null && !(used_by_other && holds === liquid);
  return h("div.syringe",
    h("div.row.spread", h("strong", name),
      known ? h("span.left", ml(left_ml), h("small", holds === liquid ? " ml" : ` ml of ${holds}`)) : h("span.hint", "contents not known")),
    h("svg", h("rect.track", { width: "100%", height: "100%", rx: 3 }),
      h("rect.fill", { class: (refill_before.length > 0 || holds !== liquid) && "short", width: share(known ? left_ml : 0), height: "100%", rx: 3 }),
      needed_ml > 0 && h("line.need", { x1: share(needed_ml), x2: share(needed_ml), y1: -3, y2: 13 })),
    h("div.row.spread",
      h("span.hint", needed_ml > 0 ? `${ml(needed_ml)} ml still needed` : "no more needed"),
      alarm ? status("failed", "alarm") : barred ? status("failed", "barred") : step && needed_ml > 0 && !chosen_in && status("todo", STEPS[step])),
    refill_before.length > 0 && status("warning", `Refill before ${refill_before.join(" and ")}`));
}

const entryRow = ({ id, time, where, level, text, seen, times }) =>
  h("li", { "data-key": id, class: `${level} ${seen ? "" : "unseen"}` },
    mark(level),
    h("div", h("p", { dir: "auto" }, text), h("span.hint", [time, where, times > 1 && `${times} times`].filter(Boolean).join(" · "))),
    !seen && act("Seen", { do: "seen", entry: id }, { anytime: true }));

function log(visit) {
  const unseen = visit.log.filter((entry) => !entry.seen);
  const placeholder = typingLocked() ? "Typing is locked: the box is a keyboard." : "Add a note";
  // New alerts have a list of their own, so scrolling back through the log cannot hide them.
  return panel("log", ["Alerts and notes", unseen.length > 0 && h("span.count", `${unseen.length} new`)],
    h("ol.pinned", { "aria-live": "assertive", "data-key": unseen[0]?.id }, unseen.map(entryRow)),
    h("ol.past", { "aria-live": "polite" }, visit.log.filter((entry) => entry.seen).map(entryRow)),
    underWay() && h("div.presets", PRESETS.map((text) => act(text, { do: "note", text }, { anytime: true }))),
    form({ do: "note" }, field("text", "Note", { tag: "textarea", rows: 2, maxlength: 2000, placeholder }),
      "Add", { anytime: true, off: typingLocked() }));
}

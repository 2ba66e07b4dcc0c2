// Stimulators: where the electrodes are, and the work-up that finds each one's level.

import { h } from "./dom.js";
import { act, capital, field, form, page, panel, status, table, underWay } from "./parts.js";

export const electrodes = (label, stimulator, on, more) => act(label, { do: "electrodes", stimulator, on }, more);

const levelOf = ({ level, level_tried }) => level == null
  ? status("todo", "No level is chosen")
  : status(level_tried ? "ok" : "warning", `Level ${level}${level_tried ? "" : ", never tried"}`);

/** Always in view. Neither button is pressed while nobody has said where the electrodes are. */
export const stimulatorPanel = (visit) => panel("stimulators", "Stimulators", visit.stimulators.map((one) => {
  const put = (label, on) => electrodes(label, one.name, on, { pressed: one.electrodes === label.toLowerCase(), off: underWay() });
  return h("div.stimulator", { "data-key": one.name },
    h("div.row.spread", h("strong", one.name), h("span.hint", one.fires ? `given ${one.given} of ${one.limit} allowed` : "not fired in this visit")),
    one.fires && levelOf(one),
    h("div.row.spread", h("span", "Electrodes"), h("div.switch", put("Off", false), put("On", true))));
}));

export const workUp = (visit) => visit.stimulators.filter((one) => one.fires).map((one) => {
  const { name, tries, tries_left, pulses, can_rate, tried_levels } = one;
  const command = (action) => ({ do: action, stimulator: name, turn: visit.work_up_turn });
  const typed = (key, label, placeholder) => field(key, `${label} of ${name}`, { placeholder, maxlength: 40, dir: "auto" });
  const row = (title, ...content) => h("li", h("strong", title), h("div.row.wrap", content));
  const hindrance = visit.stopped ? "Reset first." : one.electrodes !== "on" ? "Put the electrodes on first."
    : !tries_left && "The rest of the visit needs all that the limit allows.";
  return h("div.workup", { "data-key": name },
    h("div",
      h("p.hint", `${capital(name)}: set each level by hand on the device, starting low. pavctl only triggers it.`),
      h("ul.tasks",
        row("1. Try", form(command("try_level"), typed("level", "Level to try", "level, as set"), "Give one stimulus…", {
          off: hindrance, query: `Is ${name} set to {level}? Yes gives one stimulus now${pulses > 1 ? `, of ${pulses} pulses` : ""}.`,
        }), hindrance && h("span.hint", hindrance)),
        row("2. Rate", form(command("rate_level"), typed("rating", "Rating", "what they said"), "Note the rating", { off: !can_rate })),
        row("3. Choose",
          tried_levels.map((level) => act(`Use ${level}…`, { ...command("choose_level"), level }, { query: `Is ${name} set to “${level}” now?` })),
          !tried_levels.length && h("span.hint", "Try a level first.")),
        row("Or, untried", form(command("choose_level"), [typed("level", "Untried level", "level, as set"),
          field("reason", `Reason for an untried level of ${name}`, { placeholder: "reason", maxlength: 2000 })], "Use this level…", {
          query: `Is ${name} set to {level}? The participant has not felt that level.`,
        })))),
      levelOf(one)),
    h("div",
      h("p.hint", `${tries.length} tried, ${tries_left} left`),
      tries.length > 0 && table(["Try", "Level", "Rating"], tries.map(({ level, rating, outcome }, index) =>
        h("tr", h("td", index + 1), h("td", { dir: "auto" }, level, outcome !== "completed" && !page.view.busy && h("span.flag", `! ${outcome}`)),
          h("td", { dir: "auto" }, rating ?? "–"))).reverse())));
});

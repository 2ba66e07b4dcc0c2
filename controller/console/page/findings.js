// The readiness list, and the control that puts each finding right.

import { h } from "./dom.js";
import { act, capital, field, form, mark, page, set } from "./parts.js";
import { electrodes } from "./stimulators.js";

const RETRIES = {
  pumps: "Reconnect the pumps", inputs: "Reconnect the box", tracker: "Reconnect the tracker", engine: "Reopen the screen",
  sound: "Reconnect the sound",
};

function retryWords(worker) {
  const { visit } = page.view;
  if (worker !== "pumps" || !visit?.stimulators.length) return RETRIES[worker];
  return visit.lines.length ? "Reconnect pumps and stimulator" : "Reconnect the stimulator";
}

export const retry = (worker, more) => act(retryWords(worker) ?? "Retry", { do: "retry", worker }, more);
const mouthpiece = (label, inserted) => act(label, { do: "mouthpiece", inserted });

/** Red is a fault. A circle is a routine step that is still to do. */
export const levelOf = ({ status, bars, overruled }) =>
  overruled ? "warning" : ["failed", "fail"].includes(status) ? "failed" : bars ? "todo" : status === "ok" ? "ok" : "warning";

const MOST_SOUNDS = 6;

/** The loudest sounds to play, and the word that their level is right. */
export const levelCheck = ({ names, heard }) => [
  names.slice(0, MOST_SOUNDS).map((sound) => act(`Play ${sound}`, { do: "play", sound })),
  names.length > MOST_SOUNDS && form({ do: "play" }, field("sound", "Another sound", { placeholder: "another sound" }), "Play"),
  form({ do: "level" }, field("setting", "Dial or meter", { placeholder: "dial or meter", required: false, maxlength: 200 }),
    "The level is right", { off: !heard }),
];

function controls(check, { retryLabel, kind } = {}) {
  const { step, worker, key, overruled } = check;
  return h("div.row.wrap",
    step === "locate_mouthpiece" && [mouthpiece("It is out", false), mouthpiece("It is in", true)],
    step === "mouthpiece_out" && mouthpiece("It is out", false),
    step === "mouthpiece_in" && mouthpiece("It is in", true),
    step === "new_tube" && act("A new tube is fitted", { do: "new_tube", line: check.line }, { kind }),
    step === "calibrate_tracker" && act("Calibrate the tracker", { do: "calibrate" }, { kind }),
    step === "locate_electrodes" && [electrodes("They are on", check.stimulator, true), electrodes("They stay off", check.stimulator, false)],
    step === "electrodes_on" && electrodes("They are on", check.stimulator, true),
    step === "electrodes_off" && electrodes("They are off", check.stimulator, false),
    step === "work_up" && page.tab !== "Work-up" && set("Show the work-up", { tab: "Work-up" }),
    step === "check_level" && page.view.visit?.sound && levelCheck(page.view.visit.sound),
    worker && (retryLabel ? act(retryLabel, { do: "retry", worker }) : retry(worker, { kind })),
    key && !overruled && form({ do: "overrule", finding: key },
      field("reason", "Reason to overrule", { placeholder: "reason", maxlength: 2000 }), "Overrule"));
}

const words = ({ message, fix, overruled }) =>
  h("span", message, (overruled || fix) && h("span.fix", overruled ? `Overruled: ${overruled}` : fix));

/** Every finding: what bars the next phase, then other problems, then the rest. */
export function checkList(checks, { withControls } = {}) {
  const rank = (check) => ["failed", "todo", "warning", "ok"].indexOf(levelOf(check));
  return h("ul.checks", [...checks].sort((a, b) => b.bars - a.bars || rank(a) - rank(b)).map((check) =>
    h("li", { class: levelOf(check), "data-key": check.device + check.step },
      mark(levelOf(check)), h("strong", capital(check.device)), words(check), withControls && controls(check, { retryLabel: "Retry" }))));
}

/** What stands before the next phase, in the order to deal with it. */
export const todoList = (checks) => checks.length > 0 && h("ul.blockers", checks.map((check, index) =>
  h("li", { class: levelOf(check), "data-key": check.device + check.step },
    mark(levelOf(check)), h("strong", capital(check.device)), h("span", `${check.message} ${check.fix}`),
    controls(check, { kind: index === 0 && "primary" }))));

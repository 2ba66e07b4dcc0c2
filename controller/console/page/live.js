// A phase under way: the counters, the participant's screen, the pupil and the timeline.

import { controls } from "./controls.js";
import { h } from "./dom.js";
import { capital, figure, minutes, panel, percent, status } from "./parts.js";
import { responses } from "./responses.js";
import { extraPulses, seriesForm } from "./runs.js";
import { line } from "./signals.js";

/** @import { Child } from "./dom.js" */
/** @import { Eye, Live, VisitView } from "./view.js" */

/** @param {VisitView} visit @param {Live} run */
export const live = (visit, run) => [
  counters(visit, run),
  h("div.eyes",
    panel("screen", "Participant's screen", mirror(visit, run.eye?.gaze)),
    run.is_run && visit.tracker && panel("pupil", ["Pupil", eyeStatus(run.eye)], run.eye && trace(run.eye))),
  run.performance && responses(run.performance, run.trials),
  timeline(visit, run),
];

/** @param {VisitView} visit @param {Live} run */
function counters(visit, run) {
  if (run.elapsed_s == null && run.volumes) {
    return panel("counters armed", null,
      h("div.figures",
        figure("Set on the scanner", run.volumes, `volumes, TR ${run.tr_s} s`),
        figure("Waiting for the scan", minutes(run.armed_s))),
      controls(run.offers));
  }
  const elapsed_s = run.elapsed_s ?? 0;
  const lamp = h("span.lamp", { "data-key": visit.pulses, class: visit.pulsing && "flash" });
  return panel("counters", null,
    h("div.figures",
      run.volume != null && figure([run.silent ? "Volume · no pulses" : "Volume", lamp], run.volume,
        run.volumes && `of ${run.exact ? "" : "≤ "}${run.volumes}`, { id: "volume", class: run.silent && "old" }),
      run.trials > 0 && figure("Trial", run.trial, `of ${run.trials}`, { id: "trial" }),
      run.exact
        ? figure("Time left", minutes(run.duration_s - elapsed_s))
        : figure("Time so far", minutes(elapsed_s), `of ~${minutes(run.duration_s)}`),
      run.outputs.map(({ plural, marks }) =>
        figure(capital(plural), marks.filter(({ outcome }) => outcome === "completed").length, `of ${marks.length}`, { id: plural }))),
    extraPulses(run.extra_pulses),
    controls(run.offers));
}

/** @param {VisitView} visit @param {Eye["gaze"]} [gaze] */
export function mirror({ screen }, gaze) {
  const at = gaze && { cx: percent(gaze.x), cy: percent(gaze.y), r: 9 };
  return h("div.mirror", h("div.glass",
    h("img", { src: `mirror/${screen}.png`, alt: "The participant's screen" }),
    at && h("svg", h("circle.halo", at), h("circle.gaze", at))));
}

/** @param {Eye | null} eye */
function eyeStatus(eye) {
  if (!eye) return status("warning", "not recorded");
  if (eye.silent_s != null) return status("failed", `no data for ${Math.round(eye.silent_s)} s`);
  return eye.lost_s > 1 ? status("warning", `lost for ${Math.round(eye.lost_s)} s`) : status("ok", "tracking");
}

/** @param {Eye} eye */
function trace({ samples, marks, window_s, silent_s }) {
  const sizes = samples.flatMap(({ value }) => value ?? []).sort((a, b) => a - b);
  // The edges of blinks would flatten the rest, so the scale leaves the extremes out.
  const [low, high] = [0.04, 0.99].map((share) => sizes[Math.floor(share * sizes.length)] ?? 1);
  const span = Math.max(1.5 * (high - low), 0.1 * high);
  const across = (/** @type {number} */ ago_s) => 0.9 * (1 - ago_s / window_s); // leaves room for the newest label
  const path = line(samples, across, (size) => 0.55 - (size - (low + high) / 2) / span);
  return [
    h("svg.trace", { class: silent_s != null && "old", role: "img", "aria-label": "Pupil size" },
      marks.map(({ ago_s, label, is_output, row }) => {
        const x = percent(across(ago_s));
        return h("g", { class: is_output ? "dose" : "cue" },
          h("line", { x1: x, x2: x, y1: 0, y2: "100%" }),
          h("text", { x, dx: 4, y: is_output ? "97%" : 13 + 13 * row }, is_output ? `▲ ${label}` : label));
      }),
      h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, h("path", { d: path }))),
    h("div.axis.short", h("span", `${window_s} s ago`), h("span", "now")),
  ];
}

/** @param {VisitView} visit @param {Live} run */
function timeline(visit, run) {
  const along = (/** @type {number} */ time_s) => percent(time_s / run.duration_s);
  const progress = run.exact || !run.trials ? along(run.elapsed_s ?? 0) : percent(run.trial / run.trials);
  /** @param {string} name @param {Child[]} content */
  const lane = (name, ...content) => h("div.lane", h("span.label", name),
    h("svg", content, h("line.now", { x1: progress, x2: progress, y1: 0, y2: "100%" })));
  const cross = (/** @type {number} */ time_s) => h("text.fault", { x: along(time_s), y: "50%" }, "✕");
  return panel("timeline", ["Timeline", run.outputs.length > 0 && h("span.legend", "○ planned  ● completed  ✕ fault"),
    run.save_series && h("span.row", "Series", seriesForm(visit, run.series, run.save_series))],
  lane(run.volume == null ? "progress" : "scan",
    h("rect.track", { y: 6, height: 10, rx: 3, width: "100%" }),
    h("rect.passed", { y: 6, height: 10, rx: 3, width: progress }),
    run.missed.map((volume) => cross((volume - 1) * (run.tr_s ?? 0)))),
  run.outputs.map(({ marks }) => [...new Set(marks.map(({ name }) => name))].sort().map((name) => lane(name,
    h("line.rule", { x1: 0, x2: "100%", y1: "50%", y2: "50%" }),
    marks.filter((one) => one.name === name).map(({ at_s, outcome }) =>
      outcome && outcome !== "completed" ? cross(at_s) : h("circle", { class: outcome ?? "planned", cx: along(at_s), cy: "50%", r: 5 }))))),
  h("div.axis", h("span", "0:00"), h("span", `${run.exact ? "" : "~"}${minutes(run.duration_s)}`)));
}

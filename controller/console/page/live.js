// A phase under way: the counters, the participant's screen, the pupil and the timeline.

import { h } from "./dom.js";
import { act, figure, minutes, panel, percent, status } from "./parts.js";
import { extraPulses, seriesForm } from "./runs.js";

export function live(visit) {
  const run = visit.live;
  return [
    counters(visit, run),
    h("div.eyes",
      panel("screen", "Participant's screen", mirror(visit, run.eye?.gaze)),
      run.is_run && visit.tracker && panel("pupil", ["Pupil", eyeStatus(run.eye)], run.eye && trace(run.eye))),
    timeline(visit, run),
  ];
}

function counters(visit, run) {
  const of = (total) => total && `of ${total}`;
  if (run.elapsed_s == null && run.volumes) {
    return panel("counters armed", null,
      h("div.figures",
        figure("Set on the scanner", run.volumes, `volumes, TR ${run.tr_s} s`),
        figure("Waiting for the scan", minutes(run.armed_s))),
      act("Disarm", { do: "disarm" }, { anytime: true }));
  }
  const given = (outputs) => outputs.filter(({ outcome }) => outcome === "completed").length;
  const lamp = h("span.lamp", { "data-key": visit.pulses, class: visit.pulsing && "flash" });
  return panel("counters", null, h("div.figures",
    run.volume != null && figure([run.silent ? "Volume · no pulses" : "Volume", lamp], run.volume,
      of(run.volumes && `${run.exact ? "" : "≤ "}${run.volumes}`), { id: "volume", class: run.silent && "old" }),
    run.trials > 0 && figure("Trial", run.trial, of(run.trials), { id: "trial" }),
    run.exact
      ? figure("Time left", minutes(run.duration_s - run.elapsed_s))
      : figure("Time so far", minutes(run.elapsed_s), `of ~${minutes(run.duration_s)}`),
    run.doses.length > 0 && figure("Doses completed", given(run.doses), of(run.doses.length)),
    run.stimuli.length > 0 && figure("Stimuli sent", given(run.stimuli), of(run.stimuli.length), { id: "stimuli" })),
  extraPulses(run.extra_pulses),
  run.can_pause && act("Pause", { do: "pause" }, { anytime: true, query: run.volumes && "This ends the scan. Pause the run?" }));
}

export function mirror({ screen }, gaze) {
  const [x, y] = (gaze ?? []).map(percent);
  return h("div.mirror", h("div.glass",
    h("img", { src: `mirror/${screen}.png`, alt: "The participant's screen" }),
    gaze && h("svg", h("circle.halo", { cx: x, cy: y, r: 9 }), h("circle.gaze", { cx: x, cy: y, r: 9 }))));
}

function eyeStatus(eye) {
  if (!eye) return status("warning", "not recorded");
  if (eye.silent_s != null) return status("failed", `no data for ${Math.round(eye.silent_s)} s`);
  return eye.lost_s > 1 ? status("warning", `lost for ${Math.round(eye.lost_s)} s`) : status("ok", "tracking");
}

function trace({ samples, marks, window_s, silent_s }) {
  const sizes = samples.map(([, size]) => size).filter((size) => size != null).sort((a, b) => a - b);
  // The edges of blinks would flatten the rest, so the scale leaves the extremes out.
  const [low, high] = [0.04, 0.99].map((share) => sizes[Math.floor(share * sizes.length)] ?? 1);
  const span = Math.max(1.5 * (high - low), 0.1 * high);
  const across = (ago_s) => 0.9 * (1 - ago_s / window_s); // leaves room for the newest label
  let pen = "M";
  const path = samples.map(([ago_s, size]) => {
    const stroke = size == null ? "" : `${pen}${across(ago_s).toFixed(4)} ${(0.55 - (size - (low + high) / 2) / span).toFixed(4)}`;
    pen = size == null ? "M" : "L";
    return stroke;
  }).join("");
  return [
    h("svg.trace", { class: silent_s != null && "old", role: "img", "aria-label": "Pupil size" },
      marks.map(([ago_s, label, isDose, row]) => {
        const x = percent(across(ago_s));
        return h("g", { class: isDose ? "dose" : "cue" },
          h("line", { x1: x, x2: x, y1: 0, y2: "100%" }),
          h("text", { x, dx: 4, y: isDose ? "97%" : 13 + 13 * row }, isDose ? `▲ ${label}` : label));
      }),
      h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, h("path", { d: path }))),
    h("div.axis.short", h("span", `${window_s} s ago`), h("span", "now")),
  ];
}

function timeline(visit, run) {
  const along = (time_s) => percent(time_s / run.duration_s);
  const progress = run.exact || !run.trials ? along(run.elapsed_s ?? 0) : percent(run.trial / run.trials);
  const lane = (name, ...content) => h("div.lane", h("span.label", name), h("svg", content));
  const cross = (x) => h("text.fault", { x, y: "50%" }, "✕");
  const now = () => h("line.now", { x1: progress, x2: progress, y1: 0, y2: "100%" });
  const lanes = (outputs, key) => [...new Set(outputs.map((one) => one[key]))].sort().map((name) => lane(name,
    h("line.rule", { x1: 0, x2: "100%", y1: "50%", y2: "50%" }),
    outputs.filter((one) => one[key] === name).map(({ at_s, outcome }) =>
      outcome && outcome !== "completed" ? cross(along(at_s))
        : h("circle", { class: outcome ?? "planned", cx: along(at_s), cy: "50%", r: 5 })),
    now()));
  const done = [run.doses.length && "pump completed", run.stimuli.length && "stimulus sent"].filter(Boolean).join(" or ");
  return panel("timeline", ["Timeline", done && h("span.legend", `○ planned  ● ${done}  ✕ fault`),
    run.volumes && run.elapsed_s != null && h("span.row", "Series", seriesForm(visit, { do: "series" }, run.series, "this run"))],
    lane(run.volume == null ? "progress" : "scan",
      h("rect.track", { y: 6, height: 10, rx: 3, width: "100%" }),
      h("rect.passed", { y: 6, height: 10, rx: 3, width: progress }),
      run.missed.map((volume) => cross(along((volume - 1) * run.tr_s))), now()),
    lanes(run.doses, "liquid"),
    lanes(run.stimuli, "name"),
    h("div.axis", h("span", "0:00"), h("span", `${run.exact ? "" : "~"}${minutes(run.duration_s)}`)));
}

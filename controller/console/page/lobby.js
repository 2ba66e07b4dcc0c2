// Before a visit is open: a new ID, the visits so far, and the rig's preflight.

import { h } from "./dom.js";
import { act, checkList, field, form, page, panel, set, status, stopList } from "./parts.js";

const DAY = [
  ["Open", "Enter the ID. See the volumes to set and the millilitres needed."],
  ["Lines", "Load, prime, name the liquid at each tip, weigh-check, and test STOP."],
  ["Participant", "Mouthpiece in. Test card, buttons, a practice dose, tracker calibration."],
  ["Runs", "Arm a run, then start the scanner. Nothing starts by itself."],
  ["Wrap up", "Pay the bonus, flush the lines, export, and read the report."],
];

export function lobby({ protocols, visits, checks, stops, notice, out }) {
  const protocol = page.protocol ?? protocols[0];
  const unfinished = visits.filter((visit) => !visit.complete);
  const finished = visits.filter((visit) => visit.complete);
  const day = panel("day", "A scan day", h("ol", DAY.map(([name, text]) => h("li", h("strong", name), h("span", text)))));
  const roomy = checks.length < 3; // it goes in whichever column has the room
  return [
    h("div.column",
      notice && panel("notice", null, status(...notice)),
      unfinished.length > 0 && panel("unfinished", "Unfinished visits", h("ul.visits", unfinished.map(visitRow))),
      panel("new", "New visit",
        h("span.label", "Protocol"),
        h("div.choices", protocols.map((name) => set(name, { protocol: name }, { pressed: name === protocol }))),
        h("span.label", "Participant ID"),
        form({ do: "open", protocol },
          [h("span.prefix", "sub-"), field("subject", "Participant ID", { maxlength: 36 })],
          "Open the visit", { kind: "primary" }),
        h("p.hint", "Data go to ", h("span.path", out))),
      finished.length > 0 && panel("finished", "Finished visits", h("ul.visits", finished.map(visitRow))),
      !roomy && day),
    h("div.column",
      panel("preflight", ["Preflight", act("Check again", { do: "check" })],
        stops.length > 0 && h("div.stops", stopList(stops)),
        checkList(checks)),
      roomy && day),
  ];
}

function visitRow({ subject, about, complete, report, problem }) {
  return h("li", { "data-key": subject },
    h("strong", `sub-${subject}`),
    h("span", problem ? status("failed", problem) : about),
    report && h("a.button", { href: `report/${subject}`, target: "_blank" }, "Report"),
    !problem && act(complete ? "Open" : "Carry on", { do: "resume", subject }, { kind: !complete && "primary" }));
}

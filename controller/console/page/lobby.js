// Before a visit is open: a new ID, the visits so far, and the rig's preflight.

import { h } from "./dom.js";
import { checkList } from "./findings.js";
import { act, field, form, page, panel, set, status, stopList, visitName } from "./parts.js";
import { electrodes } from "./stimulators.js";

const dayOf = ({ has_lines: lines, has_scanner: scanner }) => [
  ["Open", `Enter the ID, and see what the visit needs${scanner ? ", such as the volumes to set" : ""}.`],
  lines && ["Lines", "Load, prime, name the liquid at each tip, weigh-check, and test STOP."],
  ["Participant", `${lines ? "Mouthpiece in, and a practice dose. " : ""}Test card, buttons, tracker calibration.`],
  ["Runs", `${scanner ? "Arm a run, then start the scanner" : "Start each phase"}. Nothing starts by itself.`],
  ["Wrap up", `Pay the bonus, ${lines ? "flush the lines, " : ""}export, and read the report.`],
].filter(Boolean);

export function lobby({ protocols, visits, checks, stops, notice, out, electrodes_on, ...rig }) {
  const protocol = page.protocol ?? protocols[0];
  const unfinished = visits.filter((visit) => !visit.complete);
  const finished = visits.filter((visit) => visit.complete);
  const day = panel("day", "A visit", h("ol", dayOf(rig).map(([name, text]) => h("li", h("strong", name), h("span", text)))));
  const roomy = checks.length < 3; // it goes in whichever column has the room
  return [
    h("div.column",
      electrodes_on.map((name) => panel(`notice stopped electrodes-${name}`, null, h("div.row.spread",
        status("failed", `The electrodes of ${name} were last noted as on. Take them off: its port stays closed until then.`),
        electrodes("They are off", name, false, { kind: "primary" })))),
      unfinished.filter((visit) => visit.crash).map((visit) => panel("notice stopped", null, status("failed", `${visitName(visit)}: ${visit.crash}`))),
      notice && panel("notice", null, status(...notice)),
      unfinished.length > 0 && panel("unfinished", "Unfinished visits", h("ul.visits", unfinished.map((visit) => visitRow(visit, protocol)))),
      panel("new", "New visit",
        h("span.label", "Protocol"),
        h("div.choices", protocols.map((name) => set(name, { protocol: name }, { pressed: name === protocol }))),
        h("span.label", "Participant ID, and the session if the study has several"),
        form({ do: "open", protocol },
          [h("span.prefix", "sub-"), field("subject", "Participant ID", { maxlength: 36 }),
            h("span.prefix", "ses-"), field("session", "Session", { maxlength: 36, required: false, placeholder: "none" })],
          "Open the visit", { kind: "primary" }),
        h("p.hint", "Data go to ", h("span.path", out))),
      finished.length > 0 && panel("finished", "Finished visits", h("ul.visits", finished.map((visit) => visitRow(visit)))),
      !roomy && day),
    h("div.column",
      panel("preflight", ["Preflight", act("Check again", { do: "check" })],
        stops.length > 0 && h("div.stops", stopList(stops)),
        checkList(checks)),
      roomy && day),
  ];
}

function visitRow({ key, subject, session, task, about, complete, report, problem, begun, had_participant }, protocol) {
  const name = visitName({ subject, session });
  const anew = { do: "open", subject, session, protocol, anew: true };
  const resume = { do: "resume", subject, session, task };
  const row = (...content) => h("li", { "data-key": key }, h("strong", name), content);
  if (page.confirming === `anew ${key}`) {
    return row(h("span", `Set up anew, with ${protocol}. Is it the same person as before?`),
      act("Another person", anew, { kind: "primary" }), act("The same person", { ...anew, same_person: true }), set("Cancel", { confirming: null }));
  }
  return row(
    h("span", problem ? status("failed", problem) : about),
    report && h("a.button", { href: `report/${key}`, target: "_blank" }, "Report"),
    had_participant ? set("Start anew", { confirming: `anew ${key}` })
      : !begun && act("Start anew", anew, { query: `Set ${name} up anew, with ${protocol}?` }),
    !problem && act(complete ? "Open" : "Carry on", resume, {
      kind: !complete && "primary",
      query: had_participant ? `Is this the same person who was set up as ${name}? If not, choose Start anew.` : null,
    }));
}

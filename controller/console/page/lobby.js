// The first page: the people of the study with what is due for each, a new visit, and preflight.

import { checkList, control, controls, decisionForm, opener, set } from "./controls.js";
import { h } from "./dom.js";
import { panel, reportLink, status, stopList } from "./parts.js";
import { page } from "./state.js";

/** @import { Decision, LobbyView, PersonRow, VisitRow } from "./view.js" */

/** @param {LobbyView} lobby */
export function lobby({ notices, people, protocols, new_visit, check_again, checks, stops, out, day }) {
  const protocol = page.protocol ?? protocols[0];
  return [
    h("div.column",
      notices.map(({ level, text, offers = [] }) => panel(level === "failed" ? "notice stopped" : "notice", null,
        h("div.row.spread", status(level, text), controls(offers)))),
      people.length > 0 && panel("people", "People", h("ul", people.map(personRow))),
      panel("new", people.length ? "Somebody new" : "New visit",
        h("span.label", "Protocol"),
        h("div.choices", protocols.map((name) => set(name, { protocol: name }, { pressed: name === protocol }))),
        h("span.label", "Participant ID, and the session if the study has several"),
        control(new_visit, { more: { protocol } }),
        h("p.hint", "Data go to ", h("span.path", out)))),
    h("div.column",
      panel("preflight", ["Preflight", control(check_again)], stopList(stops), checkList(checks)),
      panel("day", "A visit", h("ol", day.map(({ name, text }) => h("li", h("strong", name), h("span", text)))))),
  ];
}

/** @param {Decision[]} decisions */
const openOne = (decisions) => decisions.filter(({ key }) => key === page.deciding).map((decision) =>
  h("div.deciding", h("strong", decision.title), decisionForm(decision)));

/** @param {PersonRow} person */
const personRow = ({ subject, excluded, due, visits, rename }) => h("li.person", { "data-key": subject },
  h("div.row.wrap", h("strong", `sub-${subject}`), excluded && h("span.badge", "EXCLUDED"),
    h("span.push"), controls(due), opener(rename, "Correct the ID…")),
  openOne([rename]),
  h("ul.visits", visits.map(visitRow)));

/** @param {VisitRow} visit */
const visitRow = ({ key, session, about, complete, problem, report, offers, decisions }) =>
  h("li", { "data-key": key, class: complete ? "finished" : "unfinished" },
    h("div.row",
      h("span.about", session && h("b", `ses-${session} `), problem ? status("failed", problem) : about),
      report && reportLink(key, "Report"), controls(offers),
      decisions.map((decision) => opener(decision, decision.opener.endsWith("…") ? "⋯" : undefined))),
    openOne(decisions));

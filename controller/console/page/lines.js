// The Lines tab: load, prime, name the liquid at the tip, weigh-check.

import { h } from "./dom.js";
import { act, field, form, mark, ml, page, status, table } from "./parts.js";

export function lines(visit) {
  const off = visit.mouthpiece_in || page.view.state === "STOPPED";
  return [
    table(["Line", "1 Load", "2 Prime", "3 At the tip is", "4 Weigh-check"], visit.lines.map((line) =>
      h("tr", { "data-key": line.name },
        h("td", h("strong", line.name), h("span.hint", need(line)), line.outlet === "tap" && h("span.hint", "check at the tap")),
        line.chosen_in && !line.barred
          ? h("td", { colspan: 4 }, status("info", `Wait: the participant chooses this liquid in ${line.chosen_in}.`))
          : [load(line, visit), push(line, visit, off), tip(line, visit, off), weigh(line, off)].map((cell) => h("td", cell))))),
    h("p.hint", visit.mouthpiece_in ? "Lines can be worked on only while the mouthpiece is out."
      : "Hold each tip over a cup, tared for the weigh-check. Test STOP while a line primes."),
  ];
}

function need({ step, load_ml, needed_ml, chosen_in }) {
  if (!needed_ml) return "no more needed";
  return ["new_tube", "load"].includes(step) && !chosen_in ? `load ${ml(load_ml)} ml` : `needs ${ml(needed_ml)} ml`;
}

function load(line, visit) {
  const rinsing = !visit.next || line.step === "flush";
  const liquids = [...new Set(rinsing ? ["water", line.liquid] : [line.liquid, "water"])];
  return form({ do: "refill", line: line.name }, [
    field("ml", `Millilitres in ${line.name}`, { placeholder: "ml", inputmode: "decimal", off: visit.mouthpiece_in }),
    h("select", { name: "liquid", "aria-label": `Liquid in ${line.name}`, "data-key": liquids[0], disabled: visit.mouthpiece_in },
      liquids.map((liquid) => h("option", liquid))),
  ], "Loaded", {
    off: visit.mouthpiece_in,
    kind: line.step === "load" && line.needed_ml > 0 && "primary",
  });
}

export const flush = (line, label, more) =>
  act(label, { do: "flush", line: line.name }, {
    amount: `${ml(line.flush_ml)} ml`,
    query: line.holds !== "water" && `Flush ${line.name} with ${ml(line.flush_ml)} ml of ${line.holds ?? "what its syringe holds"}? To rinse it, load water first.`,
    ...more,
  });

const push = (line, visit, off) => h("div.row",
  act("Prime", { do: "prime", line: line.name }, {
    amount: `${ml(line.prime_ml)} ml`, off: off || ![null, "prime", "name_tip"].includes(line.step), kind: line.step === "prime" && visit.next && "primary",
  }),
  flush(line, "Flush", { off, kind: line.step === "flush" && "primary" }));

function tip(line, visit, off) {
  const liquids = [...new Set([...visit.lines.map(({ liquid }) => liquid), "water"])];
  const answerable = line.step === "name_tip" || line.tip_named;
  return h("div.row.wrap", liquids.map((liquid) => {
    const right = liquid === line.liquid;
    return act(liquid, { do: "tip", line: line.name, liquid }, {
      off: right ? !answerable || off : !(answerable || line.step === "prime"), // a wrong liquid may show early
      pressed: right && line.tip_named,
      query: !right && `Line ${line.name} should give ${line.liquid}. Does it give ${liquid}? It is then barred until it is flushed.`,
    });
  }), line.tip_named && mark("ok"));
}

function weigh(line, off) {
  const named = { line: line.name };
  if (line.to_weigh_ml) {
    return form({ do: "weigh", ...named }, field("grams", `Grams from ${line.name}`, { placeholder: "g", inputmode: "decimal" }), "Weighed");
  }
  return h("div.row",
    act("Dispense", { do: "dispense", ...named }, { off: off || !line.primed || !line.dose_ml }),
    line.weighed?.passed === false && mark("failed"));
}

// The link to the controller: views arrive on a WebSocket, and commands go out as POSTs.

import { h, morph } from "./dom.js";
import { frame } from "./frame.js";
import { guardKeys } from "./keys.js";
import { page } from "./parts.js";

const STALE_MS = 2500;
const UNSENT_STOP = "STOP did not reach the controller. Press Ctrl-C in its terminal, or cut the pumps' power.";
let heardAt = performance.now();
let shownTurn;

function draw() {
  morph(document.getElementById("app"), h("div", { id: "app" }, frame()));
  if (shownTurn !== page.view?.visit?.turn) {
    shownTurn = page.view?.visit?.turn;
    document.querySelector(".course .current")?.scrollIntoView({ block: "nearest" });
  }
  document.querySelector("#stop small").textContent = document.hasFocus() ? "Esc" : "Esc needs this window";
  document.title = `${page.stale ? "NO CONTACT" : page.view?.state ?? "Connecting"} · pavctl`;
}

function listen() {
  const socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
  let before, drawing = false;
  socket.onmessage = ({ data }) => {
    heardAt = performance.now();
    if (data === before && !page.stale) return;
    const view = JSON.parse((before = data));
    if (view.visit?.turn !== page.view?.visit?.turn) Object.assign(page, { tab: null, leaving: false, confirming: null, deciding: null, query: null });
    if (view.visit?.work_up_turn !== page.view?.visit?.work_up_turn) page.query = null;
    if (view.state !== page.view?.state) page.deciding = page.query = null; // or they would cover the steps after a STOP
    if (view.state === "STOPPED" && page.view?.state !== "STOPPED") page.leaving = false;
    if (view.state !== page.view?.state && page.answer?.level !== "error") page.answer = null;
    Object.assign(page, { view, stale: false });
    // A page that has fallen behind draws the newest view alone.
    if (!drawing) requestAnimationFrame(() => { drawing = false; draw(); });
    drawing = true;
  };
  socket.onclose = () => setTimeout(listen, 500);
}

async function post(command, signal) {
  const response = await fetch("command", { method: "POST", body: JSON.stringify(command), signal });
  return response.json();
}

async function stop() {
  page.query = null;
  document.getElementById("stop").animate({ filter: ["brightness(1.8)", "none"] }, 400);
  try {
    await post({ do: "stop" }, AbortSignal.timeout(2000));
    page.answer = null;
  } catch {
    page.answer = { level: "error", text: UNSENT_STOP };
  }
  draw();
}

/** True if it was done. */
async function send(command, { anytime }) {
  const waits = anytime === undefined;
  if (page.stale || (waits && page.asking)) return false;
  Object.assign(page, { answer: null, faults: false, confirming: null, query: null, asking: page.asking || waits });
  draw();
  const { refusal, message } = await post(command).catch(() => ({
    refusal: "The controller did not answer. See what the page shows before you try again.",
  }));
  if (waits) page.asking = false;
  if (refusal || message) page.answer = { level: refusal ? "warning" : "info", text: refusal ?? message };
  draw();
  return !refusal;
}

/** Sends a command: at once, or if it has a `query`, when the operator has confirmed that. */
function request(command, { query, anytime }, done = () => {}) {
  const go = async () => (await send(command, { anytime })) && done();
  if (!query) return go();
  page.query = { text: query, go };
  draw();
}

// STOP acts on the press, so a hand that slips off before the release has still stopped.
document.getElementById("stop").addEventListener("pointerdown", stop);
document.getElementById("stop").addEventListener("click", (event) => event.detail || stop());

addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  if (event.detail > 0) button.blur(); // or a later Enter would press it again
  if (event.detail > 1) return event.preventDefault(); // by now another button may lie here
  if (button.dataset.command) request(JSON.parse(button.dataset.command), button.dataset);
  if ("confirms" in button.dataset) page.query?.go();
  if (button.dataset.set) {
    Object.assign(page, JSON.parse(button.dataset.set));
    draw();
    if ("deciding" in JSON.parse(button.dataset.set)) document.querySelector(".deciding input")?.focus();
  }
});

// A confirmation is about what the fields held when it was asked for.
addEventListener("input", () => {
  if (!page.query) return;
  page.query = null;
  draw();
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const fields = [...form.querySelectorAll("[name]")];
  const command = { ...JSON.parse(form.dataset.form), ...Object.fromEntries(fields.map(({ name, value }) => [name, value])) };
  // The box's keys cannot be told from the operator's, so what was typed is read back.
  const readBack = page.view.typed_keys.length > 0 && fields.filter((field) => field.matches("input, textarea") && field.value)
    .map((field) => `${field.ariaLabel}: “${field.value}”. Is that what you typed?`);
  const own = form.dataset.query?.replace("{level}", () => `“${command.level}”`);
  const query = [readBack, own].flat().filter(Boolean).join(" ");
  request(command, { ...form.dataset, query }, () => form.reset());
});

setInterval(() => {
  if (!page.stale && performance.now() - heardAt > STALE_MS) {
    page.stale = true;
    draw();
  }
}, 250);

addEventListener("focus", draw);
addEventListener("blur", draw);
guardKeys(stop);
listen();
draw();

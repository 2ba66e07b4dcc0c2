// The link to the controller: views arrive on a WebSocket, and commands go out as POSTs.

import { h, morph } from "./dom.js";
import { frame } from "./frame.js";
import { guardKeys } from "./keys.js";
import { page } from "./state.js";

/** @import { View } from "./view.js" */
/** @typedef {{ refusal: string | null, message?: string | null, question?: boolean }} Reply */

const STALE_MS = 2500;
const UNSENT_STOP = "STOP did not reach the controller. Press Ctrl-C in its terminal, or cut the pumps' power.";
const element = (/** @type {string} */ selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const fieldsOf = (/** @type {ParentNode} */ parent, /** @type {string} */ selector) =>
  /** @type {HTMLInputElement[]} */ ([...parent.querySelectorAll(selector)]);
let heardAt = performance.now();
/** @type {string | undefined} */
let shownTurn;

function draw() {
  const focused = document.activeElement?.getAttribute("data-draft");
  morph(element("#app"), h("div", { id: "app" }, frame()));
  for (const field of fieldsOf(document, "[data-draft]")) {
    const draft = page.drafts.get(field.dataset.draft ?? "");
    if (draft === undefined || field.value === draft) continue;
    field.value = draft;
    if (field.dataset.draft === focused && document.activeElement === document.body) field.focus();
  }
  if (shownTurn !== page.view?.visit?.turn) {
    shownTurn = page.view?.visit?.turn;
    document.querySelector(".course .current")?.scrollIntoView({ block: "nearest" });
  }
  element("#stop small").textContent = document.hasFocus() ? "Esc" : "Esc needs this window";
  document.title = `${page.stale ? "NO CONTACT" : page.view?.state ?? "Connecting"} · pavctl`;
}

/** Forgets what the page holds open that this view has made out of date.
 * @param {View} view */
function take(view) {
  const before = page.view;
  if (view.visit?.key !== before?.visit?.key) page.drafts.clear();
  if (view.visit?.turn !== before?.visit?.turn) Object.assign(page, { tab: null, leaving: false, deciding: null, query: null });
  if (view.visit?.work_up_turn !== before?.visit?.work_up_turn) page.query = null;
  if (view.state !== before?.state) {
    page.deciding = page.query = null; // or they would cover the steps after a STOP
    if (view.state === "STOPPED") page.leaving = false;
    if (page.answer?.level !== "error") page.answer = null;
  }
  Object.assign(page, { view, stale: false });
}

function listen() {
  const socket = new WebSocket(new URL("live", location.href.replace(/^http/, "ws")));
  let before = "", drawing = false;
  socket.onmessage = ({ data }) => {
    heardAt = performance.now();
    if (data === before && !page.stale) return;
    take(JSON.parse((before = data)));
    // A page that has fallen behind draws the newest view alone.
    if (!drawing) requestAnimationFrame(() => { drawing = false; draw(); });
    drawing = true;
  };
  socket.onclose = () => setTimeout(listen, 500);
}

/** @param {object} command @param {AbortSignal} [signal] @returns {Promise<Reply>} */
async function post(command, signal) {
  const response = await fetch("command", { method: "POST", body: JSON.stringify(command), signal });
  return response.json();
}

async function stop() {
  page.query = null;
  element("#stop").animate({ filter: ["brightness(1.8)", "none"] }, 400);
  try {
    await post({ do: "stop" }, AbortSignal.timeout(2000));
    page.answer = null;
  } catch {
    page.answer = { level: "error", text: UNSENT_STOP };
  }
  draw();
}

/** @param {object} command @param {boolean} waits for the answer before any other @param {() => void} done */
async function send(command, waits, done) {
  if (page.stale || (waits && page.asking)) return;
  Object.assign(page, { answer: null, faults: false, query: null, asking: page.asking || waits });
  draw();
  /** @type {Reply} */
  const { refusal, message, question } = await post(command).catch(() => ({
    refusal: "The controller did not answer. See what the page shows before you try again.",
  }));
  if (waits) page.asking = false;
  const text = refusal ?? message;
  if (text && question) page.query = { text, confirm: "Yes", go: () => send({ ...command, confirmed: true }, waits, done) };
  else if (text) page.answer = { level: refusal ? "warning" : "info", text };
  if (!refusal) done();
  draw();
}

/** The question before a visit is closed on a number or note that was typed and never saved. */
function unsavedQuery() {
  const typed = [...page.drafts].filter(([key]) => /"do":"(series|scan|note)"/.test(key)).map(([, text]) => `“${text}”`);
  return typed.length ? `Typed, and not saved: ${typed.join(", ")}. Close the visit and lose that?` : undefined;
}

/** Sends a control's command: at once, or when the operator has confirmed the `query`.
 * @param {object} command @param {HTMLElement} control @param {string | undefined} query @param {() => void} done */
function request(command, control, query, done = () => {}) {
  const decides = !!control.closest(".deciding");
  const go = () => send(command, !("anytime" in control.dataset), () => {
    if (decides) page.deciding = null;
    done();
  });
  if (!query) return go();
  page.query = { text: query, confirm: control.dataset.confirm ?? "Yes", go };
  draw();
}

// STOP acts on the press, so a hand that slips off before the release has still stopped.
element("#stop").addEventListener("pointerdown", stop);
element("#stop").addEventListener("click", (event) => event.detail || stop());

addEventListener("click", (event) => {
  const button = event.target instanceof Element && event.target.closest("button");
  if (!button) return;
  if (event.detail > 0) button.blur(); // or a later Enter would press it again
  if (event.detail > 1) return event.preventDefault(); // by now another button may lie here
  if (button.dataset.command) {
    const command = JSON.parse(button.dataset.command);
    request(command, button, command.do === "close" ? unsavedQuery() : button.dataset.query);
  }
  if ("confirms" in button.dataset) page.query?.go();
  if (button.dataset.set) {
    const change = JSON.parse(button.dataset.set);
    Object.assign(page, change);
    draw();
    if (change.deciding) fieldsOf(document, ".deciding input")[0]?.focus();
  }
});

addEventListener("input", ({ target }) => {
  const { value, dataset: { draft } } = /** @type {HTMLInputElement} */ (target);
  if (draft && value) page.drafts.set(draft, value);
  else if (draft) page.drafts.delete(draft);
  if (!page.query) return;
  page.query = null; // it was about what the fields held when it was asked for
  draw();
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = /** @type {HTMLFormElement} */ (event.target);
  const fields = fieldsOf(form, "[name]");
  const command = { ...JSON.parse(form.dataset.form ?? "{}"), ...Object.fromEntries(fields.map(({ name, value }) => [name, value])) };
  // The box's keys cannot be told from the operator's, so what was typed is read back.
  const typed = page.view?.typed_keys.length ? fields.filter((field) => field.dataset.draft && field.value) : [];
  const readBack = typed.map((field) => `${field.ariaLabel}: “${field.value}”. Is that what you typed?`);
  const own = form.dataset.query?.replace("{level}", () => `“${command.level}”`);
  request(command, form, [...readBack, own].filter(Boolean).join(" "), () => {
    fields.forEach((field) => page.drafts.delete(field.dataset.draft ?? ""));
    form.reset();
  });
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

// Escape is STOP. And a keyboard-type box types into whichever window has the focus, so its keys
// must neither press a control nor slip into a field.

import { page, typingLocked } from "./parts.js";

const isField = (element) => element.matches?.("input, textarea");

function fromBox({ key, code }) {
  // By its place too: under another keyboard layout the box's 5 arrives as another character.
  const place = /^(?:Digit|Key)(.)$/.exec(code)?.[1].toLowerCase();
  return page.view.typed_keys.some((typed) => [key?.toLowerCase(), place].includes(typed.toLowerCase()));
}

export function guardKeys(stop, redraw) {
  let fading;

  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      event.preventDefault();
      if (!event.repeat) stop();
      return;
    }
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (page.view?.typed_keys.length && !shortcut) {
      const presses = event.key === "Enter" || (event.key === " " && !isField(event.target));
      if (fromBox(event) || presses || (typingLocked() && event.key.length === 1)) {
        event.preventDefault();
        if (isField(event.target)) {
          page.swallowed = event.key;
          clearTimeout(fading);
          fading = setTimeout(() => { page.swallowed = null; redraw(); }, 4000);
          redraw();
        }
      }
    } else if (event.key === "Enter" && !event.shiftKey && event.target.matches?.("textarea")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    } else if (event.repeat && event.target.matches?.("button") && event.key === "Enter") {
      event.preventDefault(); // a key that is held down must not give dose after dose
    }
  }, true);

  addEventListener("mousedown", (event) => {
    const key = event.target.dataset?.type;
    if (!key) return;
    event.preventDefault(); // the field keeps the focus
    const input = event.target.closest(".field").firstElementChild;
    input.setRangeText(key, input.selectionStart, input.selectionEnd, "end");
  });
}

// Escape is STOP. And a keyboard-type box types into whichever window has the focus, so on such a
// rig no key presses a control, and typing is locked while a scan may be under way.

import { page, typingLocked } from "./state.js";

/** @param {() => void} stop */
export function guardKeys(stop) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (key === "Escape") {
      event.preventDefault();
      if (!event.repeat) stop();
      return;
    }
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    const guarded = page.view?.typed_keys.length && !shortcut;
    const inField = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
    if (guarded && (typingLocked() || !inField)) {
      if (key === "Enter" || key.length === 1) event.preventDefault();
    } else if (key === "Enter" && !event.shiftKey && target instanceof HTMLTextAreaElement) {
      event.preventDefault();
      target.form?.requestSubmit();
    } else if (event.repeat && target instanceof HTMLButtonElement && key === "Enter") {
      event.preventDefault(); // a key that is held down must not give dose after dose
    }
  }, true);
}

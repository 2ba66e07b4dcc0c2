// Escape is STOP. And a keyboard-type box types into whichever window has the focus, so on such a
// rig no key presses a control, and typing is locked while a scan may be under way.

import { page, typingLocked } from "./parts.js";

const isField = (element) => element.matches?.("input, textarea");

export function guardKeys(stop) {
  addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      event.preventDefault();
      if (!event.repeat) stop();
      return;
    }
    const shortcut = event.ctrlKey || event.metaKey || event.altKey;
    const guarded = page.view?.typed_keys.length && !shortcut;
    if (guarded && (typingLocked() || !isField(event.target))) {
      if (event.key === "Enter" || event.key.length === 1) event.preventDefault();
    } else if (event.key === "Enter" && !event.shiftKey && event.target.matches?.("textarea")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    } else if (event.repeat && event.target.matches?.("button") && event.key === "Enter") {
      event.preventDefault(); // a key that is held down must not give dose after dose
    }
  }, true);
}

// The page's own small state. None of it is the visit's, so a reload loses nothing that was sent.

/** @import { View } from "./view.js" */
/** @typedef {{ text: string, confirm: string, go: () => unknown }} Query */

export const page = {
  view: /** @type {View | null} */ (null),
  stale: false, // the controller is silent
  asking: false, // a command awaits its answer
  answer: /** @type {{ level: string, text: string } | null} */ (null),
  query: /** @type {Query | null} */ (null), // a command that waits to be confirmed
  tab: /** @type {string | null} */ (null),
  protocol: /** @type {string | null} */ (null),
  deciding: /** @type {string | null} */ (null), // the key of the decision that is open
  leaving: false, // the steps before leaving the visit are shown
  faults: false, // the training rig's menu is open
  // What was typed and not yet sent, so that it outlasts its field.
  drafts: /** @type {Map<string, string>} */ (new Map()),
};

export const underWay = () => ["ARMED", "RUNNING"].includes(page.view?.state ?? "");
export const typingLocked = () => underWay() && !!page.view?.typed_keys.length;

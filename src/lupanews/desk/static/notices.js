// One short message at a time, about what has just happened.

import { fill, h } from "./dom.js";

const SHOWN_MS = 10_000;
const area = document.getElementById("notices");

export function dismiss() {
  fill(area);
}

/** A failure stays until it is dismissed. */
export function notify(message, { failed = false, action } = {}) {
  const close = h("button", { class: "quiet", type: "button", onclick: dismiss }, "Dismiss");
  const notice = h("div", { class: `notice${failed ? " failed" : ""}` }, message, action, close);
  fill(area, notice);
  if (!failed)
    setTimeout(() => notice.matches(":hover, :focus-within") || notice.remove(), SHOWN_MS);
}

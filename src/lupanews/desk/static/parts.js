// The pieces that views are made of.

import { fill, h } from "./dom.js";
import { notify } from "./notices.js";

export function heading(title, lead, ...actions) {
  return h(
    "div",
    { class: "heading" },
    h("div", {}, h("h1", { dir: "auto" }, title), lead instanceof Node ? lead : h("p", {}, lead)),
    actions.some(Boolean) && h("div", { class: "actions" }, actions),
  );
}

export function card(title, content, aside) {
  const header = h("header", {}, h("h2", {}, title), aside);
  return h("section", { class: "card", "aria-label": title }, header, content);
}

export function empty(title, advice, action) {
  return h("div", { class: "state" }, h("strong", {}, title), h("p", {}, advice), action);
}

export function loading() {
  return h("div", { class: "state loading" }, h("p", {}, "Loading…"));
}

export function failure(error, again) {
  const title = error.status === 404 ? "Not found" : "That did not work";
  const state = empty(title, error.message, button("Try again", again));
  state.setAttribute("role", "alert");
  return state;
}

export function badge(text, kind = "") {
  return h("span", { class: `badge ${kind}` }, text);
}

export function facts(...items) {
  const parts = items.filter(Boolean).map((x) => (x instanceof Node ? x : h("span", {}, x)));
  return h("p", { class: "facts" }, parts);
}

export function field(label, control, hint) {
  return h(
    "label",
    { class: "field" },
    label,
    control,
    hint && h("span", { class: "small" }, hint),
  );
}

/** A button that runs one action at a time, and reports its failure. */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", () =>
    whileBusy(element, action, (error) => notify(error.message, { failed: true })),
  );
  return element;
}

export function linkButton(label, href, kind = "") {
  return h("a", { class: `button ${kind}`, href }, label);
}

/** A place for a failure's message, which shows only while it has one. */
export function faultLine() {
  return h("p", { class: "fault", role: "alert" });
}

export function submit(label) {
  return h("div", { class: "actions" }, h("button", { class: "primary", type: "submit" }, label));
}

/** A form that shows its action's failure above its last child, which is its `submit`. */
export function form(attributes, action, ...children) {
  const fault = faultLine();
  const element = h("form", attributes, children.slice(0, -1), fault, children.at(-1));
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    fill(fault);
    const values = Object.fromEntries(new FormData(element));
    whileBusy(
      event.submitter,
      () => action(values),
      (error) => fill(fault, error.message),
    );
  });
  return element;
}

// `disabled` would take the keyboard's focus away.
async function whileBusy(element, action, onError) {
  if (element.ariaDisabled) return;
  element.ariaDisabled = "true";
  try {
    await action();
  } catch (error) {
    onError(error);
  } finally {
    element.ariaDisabled = null;
  }
}

// A question that has to be answered before anything else.

import { h } from "./dom.js";
import { button } from "./parts.js";

/** `content` takes a function that closes the dialog with an answer. Cancelling answers `null`. */
export function ask(title, content) {
  let answer = null;
  const close = (value) => {
    answer = value;
    dialog.close();
  };
  const dialog = h(
    "dialog",
    { class: "card", "aria-label": title },
    h(
      "header",
      {},
      h("h2", {}, title),
      button("Cancel", () => close(null), { class: "quiet" }),
    ),
    content(close),
  );
  dialog.addEventListener("click", (event) => event.target.closest("a") && close(null));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(answer);
    }),
  );
}

export function confirm(question, warning, label) {
  return ask(question, (answer) =>
    h(
      "div",
      { class: "padded stack" },
      h("p", {}, warning),
      h(
        "div",
        { class: "actions" },
        button(label, () => answer(true), { class: "danger" }),
      ),
    ),
  );
}

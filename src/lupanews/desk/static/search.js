// Finding an article by its title or id: in a view, or in a dialog that picks one.

import * as api from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { button, empty, failure } from "./parts.js";
import { articleRow, rows, titleOf } from "./rows.js";
import { paced } from "./typing.js";

export function searchBox({ text = "", row = articleRow, onText = () => {} } = {}) {
  const results = h("div", { "aria-live": "polite" });
  const label = "Title or id";
  const input = h("input", {
    type: "search",
    "aria-label": label,
    placeholder: label,
    value: text,
  });

  async function search() {
    const text = input.value.trim();
    if (input.isConnected) onText(text);
    if (!text)
      return fill(results, empty("Find an article", "Type words of its title, or its id."));
    try {
      const found = await api.find(text);
      const nothing = empty("No article matches", `No title or id has “${text}”. Try fewer words.`);
      fill(results, found.length ? rows(found.map((card) => row(card))) : nothing);
    } catch (error) {
      fill(results, failure(error, search));
    }
  }

  input.addEventListener("input", paced(search));
  input.autofocus = true;
  search();
  return [h("div", { class: "padded", role: "search" }, input), results];
}

/** Return the card that the editor picks, or `null`. */
export function pickArticle(title, verb) {
  return ask(title, (answer) => {
    const choose = (card) =>
      button(verb, () => answer(card), {
        class: "slim",
        "aria-label": `${verb}: ${titleOf(card)}`,
      });
    return searchBox({ row: (card) => articleRow(card, choose(card)) });
  });
}

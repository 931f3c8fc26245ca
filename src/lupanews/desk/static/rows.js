// Articles as rows of a list.

import { link } from "./address.js";
import { h } from "./dom.js";
import { day } from "./format.js";
import { badge, facts } from "./parts.js";

const SHOWN_WORDS = 7;

export const titleOf = (card) => card.title || `Untitled (${card.id})`;
export const rows = (items) => h("ol", { class: "rows" }, items);

/** A row with some lines of text, and what can be done with it beside them. */
export const textRow = (lines, aside) => h("li", { class: "row" }, h("div", {}, lines), aside);

/** The shared words that an entry shows, each with its part of the score. */
export const reasons = (entry) =>
  Object.entries(entry.words ?? {})
    .sort(([, a], [, b]) => b - a) // An object puts keys such as "2024" first.
    .slice(0, SHOWN_WORDS);

export function articleRow(card, ...actions) {
  return h("li", { class: "row" }, summary(card), actionsOf(actions));
}

export function entryRow(entry, ...actions) {
  const bar = h("span", { class: "bar", style: { "--share": entry.score } });
  const label = h("span", { class: "unseen" }, "Score ");
  return h(
    "li",
    { class: "row entry" },
    summary(entry),
    h("p", { class: "score" }, label, entry.score.toFixed(2), bar),
    h("div", { class: "reasons" }, words(entry), actionsOf(actions)),
  );
}

function summary(card) {
  return h(
    "div",
    {},
    h("a", { class: "title", dir: "auto", href: link("article", { id: card.id }) }, titleOf(card)),
    facts(
      card.section,
      card.published && day(card.published),
      card.id,
      card.pinned && badge("Pinned"),
    ),
  );
}

function words(entry) {
  const items = reasons(entry).map(([word, part]) => {
    const share = entry.score ? Math.max(1, Math.round((100 * part) / entry.score)) : 0;
    return h("li", {}, word, h("span", { class: "small" }, `${share}%`));
  });
  return items.length > 0 && h("ul", { class: "words", "aria-label": "Shared words" }, items);
}

function actionsOf(actions) {
  return actions.some(Boolean) && h("div", { class: "actions" }, actions);
}

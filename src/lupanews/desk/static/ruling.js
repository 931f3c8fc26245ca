// Pins and blocks, for one article's list or, without `on`, for the whole site.

import { link, refresh } from "./address.js";
import * as api from "./api.js";
import { announce } from "./changes.js";
import { h } from "./dom.js";
import { button, card, facts } from "./parts.js";
import { rows, textRow, titleOf } from "./rows.js";
import { pickArticle } from "./search.js";

const WORDS = {
  pin: { set: "Pin", clear: "Unpin", done: "Pinned", cleared: "Unpinned" },
  block: { set: "Block", clear: "Unblock", done: "Blocked", cleared: "Unblocked" },
};

async function change(kind, target, on, clear) {
  const made = await (clear ? api.clearRule(target.id, on) : api.setRule(kind, target.id, on));
  const verb = WORDS[kind][clear ? "cleared" : "done"];
  announce(`${verb} “${titleOf(target)}”${on ? "" : " site-wide"}.`, made);
  refresh();
}

export function ruleButton(kind, target, on, { clear = false, suffix = "" } = {}) {
  const label = WORDS[kind][clear ? "clear" : "set"] + suffix;
  const attributes = { class: "slim", "aria-label": `${label}: ${titleOf(target)}` };
  return button(label, () => change(kind, target, on, clear), attributes);
}

/** A card with the targets of one kind of rule, and a way to add one. */
export async function ruleCard(title, kind, ids, on, whenEmpty) {
  const titles = await api.titles(ids);
  const verb = WORDS[kind].set;

  async function add() {
    const target = await pickArticle(`${verb} an article`, verb);
    if (target) await change(kind, target, on, false);
  }

  function row(id) {
    const target = { id, title: titles.get(id) ?? "A removed article" };
    const name = titles.has(id) ? ["a", { href: link("article", { id }) }] : ["span", {}];
    return textRow(
      [h(name[0], { ...name[1], class: "title", dir: "auto" }, titleOf(target)), facts(id)],
      ruleButton(kind, target, on, { clear: true }),
    );
  }

  const content = ids.length ? rows(ids.map(row)) : h("p", { class: "padded soft" }, whenEmpty);
  return card(title, content, button(`${verb} an article…`, add, { class: "quiet" }));
}

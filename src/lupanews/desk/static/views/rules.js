// The pins and blocks that hold on every list.

import * as api from "../api.js";
import { h } from "../dom.js";
import { heading } from "../parts.js";
import { ruleCard } from "../ruling.js";

export async function rules() {
  const { pins, blocks } = await api.rules();
  const cards = await Promise.all([
    ruleCard(
      "Pinned site-wide",
      "pin",
      pins,
      null,
      "None. A pin here goes on every list in its language.",
    ),
    ruleCard(
      "Blocked site-wide",
      "block",
      blocks,
      null,
      "None. A block here keeps an article off every list.",
    ),
  ]);
  return [
    heading("Site-wide rules", "Rules for one list are on that article's own page."),
    h("div", { class: "columns" }, cards),
  ];
}

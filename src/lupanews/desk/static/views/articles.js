// Finding an article.

import { link } from "../address.js";
import { h } from "../dom.js";
import { heading, linkButton } from "../parts.js";
import { searchBox } from "../search.js";

export function articles({ q }) {
  const onText = (q) => history.replaceState(null, "", link("articles", { q }));
  return [
    heading(
      "Articles",
      "Open an article to see its list, and to have the last word on it.",
      linkButton("New article", link("new"), "primary"),
    ),
    h("div", { class: "card" }, searchBox({ text: q, onText })),
  ];
}

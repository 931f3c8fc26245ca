// The cluster tree as a map: a tile for each branch, larger for more articles.

import { go, link } from "../address.js";
import * as api from "../api.js";
import { h } from "../dom.js";
import { count, language, number } from "../format.js";
import { card, empty, heading, linkButton } from "../parts.js";
import { articleRow, rows } from "../rows.js";

const LEAD = "The archive by subject. Each branch shows the words that set it apart.";
const TILES_A_STRIP = 4;

export async function map({ lang, node, trail }) {
  const branch = await api.branch(lang, node).catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });
  if (!branch) return [heading("Map", LEAD), h("div", { class: "card" }, nothing(lang || node))];
  const steps = readTrail(trail);
  const listed = branch.articles.length;
  return [
    heading("Map", LEAD, branch.languages.length > 1 && languageChoice(branch)),
    h(
      "div",
      { class: "stack" },
      h(
        "section",
        { class: "card", "aria-label": "Branches" },
        h(
          "header",
          {},
          crumbs(branch, steps),
          h("span", { class: "small" }, count(branch.size, "article")),
        ),
        branch.parts.length > 0 &&
          h(
            "div",
            { class: "tiles", style: { "--parts": branch.parts.length } },
            tiles(branch, steps),
          ),
        h("p", { class: branch.parts.length ? "caption small" : "padded small" }, origin(branch)),
      ),
      card(
        listed < branch.size ? "Some articles of this branch" : "The articles of this branch",
        rows(branch.articles.map((article) => articleRow(article))),
      ),
    ),
  ];
}

function nothing(isDeep) {
  if (!isDeep) return empty("Nothing to map", "The map appears once the store has articles.");
  const top = linkButton("Go to the top", link("map"));
  return empty("This branch is gone", "The tree has changed since this link was made.", top);
}

function origin({ stored, mapped, total }) {
  if (stored) return "This is the tree that clustered mode searches.";
  const basis = mapped < total ? `a sample of ${number(mapped)} of its ${number(total)}` : "its";
  return `The store keeps no tree, so this one was grown for the map from ${basis} articles in this language. It has no effect on the lists.`;
}

function languageChoice({ lang, languages }) {
  return h(
    "select",
    { "aria-label": "Language", onchange: (event) => go("map", { lang: event.target.value }) },
    languages.map((code) => h("option", { value: code, selected: code === lang }, language(code))),
  );
}

// The trail has the branches that were opened on the way down, as `node:word` between spaces.
function readTrail(trail = "") {
  return trail.split(" ").filter(Boolean);
}

function linkTo(lang, steps) {
  return link("map", { lang, node: steps.at(-1)?.split(":")[0], trail: steps.join(" ") });
}

function crumbs({ lang }, steps) {
  const names = [language(lang), ...steps.map((step) => step.slice(step.indexOf(":") + 1))];
  const items = names.map((name, depth) =>
    depth < steps.length
      ? h("a", { href: linkTo(lang, steps.slice(0, depth)) }, name)
      : h("strong", { "aria-current": "location" }, name),
  );
  return h(
    "nav",
    { "aria-label": "Branch" },
    h(
      "ol",
      { class: "trail" },
      items.map((x) => h("li", {}, x)),
    ),
  );
}

/** The parts are in the tree's order, so relatives are side by side and alike in colour. */
function tiles({ lang, parts }, steps) {
  function tile({ node, size, words: [name = "Assorted", ...others] }, i) {
    const style = { "--size": size, "--hue": 190 + (300 * i) / parts.length };
    return h(
      "a",
      { class: "tile", href: linkTo(lang, [...steps, `${node}:${name}`]), style },
      h("strong", {}, name),
      h("span", {}, others.join(", ")),
      h("span", { class: "count" }, count(size, "article")),
    );
  }

  const all = parts.map(tile);
  const strips = Math.ceil(parts.length / TILES_A_STRIP);
  return Array.from({ length: strips }, (_, strip) => {
    const span = [strip, strip + 1].map((edge) => Math.round((edge * parts.length) / strips));
    const size = parts.slice(...span).reduce((sum, part) => sum + part.size, 0);
    return h("div", { class: "strip", style: { "--size": size } }, all.slice(...span));
  });
}

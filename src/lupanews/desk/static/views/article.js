// One article: its list with the reasons, its rules, and its text.

import { go, link } from "../address.js";
import * as api from "../api.js";
import { announce } from "../changes.js";
import { confirm } from "../dialog.js";
import { h, webAddress } from "../dom.js";
import { day, moment } from "../format.js";
import { badge, button, card, empty, facts, heading, linkButton } from "../parts.js";
import { entryRow, rows, titleOf } from "../rows.js";
import { ruleButton, ruleCard } from "../ruling.js";

const SHOWN_CHARACTERS = 20_000;

export async function article({ id }) {
  const [record, list, own, site] = await Promise.all([
    api.article(id),
    api.related(id).catch((error) => (error.status === 404 ? null : Promise.reject(error))),
    api.rules(id),
    api.rules(),
  ]);
  const ruled = await Promise.all([
    ruleCard(
      "Pinned here",
      "pin",
      own.pins,
      id,
      "Nothing is pinned. A pin goes to the top of this list.",
    ),
    ruleCard("Blocked here", "block", own.blocks, id, "Nothing is blocked from this list."),
  ]);
  const text = h(
    "div",
    { class: "padded prose", dir: "auto", tabindex: 0 },
    record.text.slice(0, SHOWN_CHARACTERS),
  );
  return [
    heading(
      titleOf(record),
      about(record, site),
      list && linkButton("Neighbourhood", link("graph", { id })),
      button("Remove", () => remove(record), { class: "danger" }),
    ),
    h(
      "div",
      { class: "columns wide-first" },
      card("Its list", entries(record, list, own)),
      h("div", { class: "stack" }, ruled, elsewhere(record, site), card("Text", text)),
    ),
  ];
}

function hiddenAs({ published, expires }) {
  if (expires && new Date(expires) <= new Date()) return `Expired ${moment(expires)}`;
  if (published && new Date(published) > new Date()) return `Embargoed until ${moment(published)}`;
  return null;
}

function about(record, site) {
  const [href, hidden] = [webAddress(record.url), hiddenAs(record)];
  return facts(
    record.section,
    record.published && day(record.published),
    record.id,
    href && h("a", { href, target: "_blank", rel: "noreferrer" }, "View on the site"),
    record.expires && !hidden && `Expires ${moment(record.expires)}`,
    hidden && badge(hidden, "danger"),
    site.pins.includes(record.id) && badge("Pinned site-wide"),
    site.blocks.includes(record.id) && badge("Blocked site-wide", "danger"),
  );
}

function entries(record, list, own) {
  if (!list && hiddenAs(record))
    return empty("No list", "The public can't see this article, so it has none.");
  if (!list) return empty("No list yet", "It waits for a worker. Status shows the backlog.");
  if (!list.length)
    return empty(
      "Nothing related",
      "No other article shares enough words with it. You can pin one.",
    );
  return rows(
    list.map((entry) =>
      entryRow(
        entry,
        ruleButton("pin", entry, record.id, { clear: own.pins.includes(entry.id) }),
        ruleButton("block", entry, record.id),
      ),
    ),
  );
}

function elsewhere(record, { pins, blocks }) {
  const suffix = " site-wide";
  const buttons = [
    ruleButton("pin", record, null, { clear: pins.includes(record.id), suffix }),
    ruleButton("block", record, null, { clear: blocks.includes(record.id), suffix }),
  ];
  return card("This article on other lists", h("div", { class: "padded actions" }, buttons));
}

async function remove(record) {
  const warning = `“${titleOf(record)}” leaves every list at once, and an import won't bring it back.`;
  if (!(await confirm("Remove this article?", warning, "Remove it"))) return;
  announce(`Removed “${titleOf(record)}”.`, await api.remove(record.id));
  go("history");
}

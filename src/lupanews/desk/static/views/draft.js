// A draft, with its related articles as it is typed.

import { link, refresh } from "../address.js";
import * as api from "../api.js";
import { fill, h } from "../dom.js";
import { count, percent } from "../format.js";
import { markedField } from "../marked.js";
import { dismiss, notify } from "../notices.js";
import { button, card, empty, failure, heading, linkButton } from "../parts.js";
import { entryRow, reasons, rows } from "../rows.js";
import * as session from "../session.js";
import { paced } from "../typing.js";

const ADVICE = "Related articles appear here as you type, and the words they share are marked.";

const isEmpty = ({ title, text }) => !(title + text).trim();

export function draft() {
  const kept = session.draft();
  const title = markedField(
    { "aria-label": "Title", placeholder: "Title" },
    kept.title,
    "headline",
  );
  const text = markedField(
    { "aria-label": "Text", placeholder: "Write or paste a draft…" },
    kept.text,
  );
  const written = () => ({ title: title.input.value, text: text.input.value });
  const results = h("div");
  const suggested = h("div", { class: "suggested" });
  const tally = h("span", { class: "small", role: "status" });

  function mark(entries, forms) {
    const shared = new Set(entries.flatMap(reasons).map(([word]) => word));
    const isShared = (chunk) => forms.get(chunk)?.some((lemma) => shared.has(lemma));
    [title, text].forEach((field) => field.mark(isShared));
  }

  function show(content, entries = [], forms = new Map()) {
    fill(results, content);
    fill(tally, entries.length > 0 && count(entries.length, "article"));
    mark(entries, forms);
  }

  function row(entry, all, forms) {
    const element = entryRow(entry);
    for (const [events, entries] of [
      [["pointerenter", "focusin"], [entry]],
      [["pointerleave", "focusout"], all],
    ]) {
      events.forEach((event) => element.addEventListener(event, () => mark(entries, forms)));
    }
    return element;
  }

  async function ask() {
    const draft = written();
    if (isEmpty(draft)) return show(empty("Start writing", ADVICE));
    try {
      const answer = await api.similar(draft);
      const [related, forms] = [answer.related, new Map(Object.entries(answer.forms))];
      const list = rows(related.map((entry) => row(entry, related, forms)));
      const nothing = empty("Nothing related yet", "Names and places help most. Keep writing.");
      show(related.length ? list : nothing, related, forms);
    } catch (error) {
      show(failure(error, ask));
    }
  }

  async function suggest() {
    const draft = written();
    // The list beside it reports any failure.
    const found = isEmpty(draft) ? [] : await api.sections(draft).catch(() => []);
    const item = ({ section, probability }) =>
      h("li", { dir: "auto" }, section, h("span", { class: "small" }, percent(probability)));
    fill(
      suggested,
      found.length > 0 && [
        h("span", { class: "small" }, "Suggested section"),
        h("ul", { class: "words", "aria-label": "Suggested section" }, found.map(item)),
      ],
    );
  }

  function clear() {
    const cleared = written();
    const restore = () => {
      session.keepDraft(cleared);
      dismiss();
      refresh();
    };
    session.forgetDraft();
    refresh();
    notify("The draft is cleared.", { action: button("Undo", restore, { class: "quiet" }) });
  }

  const [askSoon, suggestSoon] = [ask, suggest].map(paced);
  const sheet = h("div", { class: "card sheet" }, title.element, text.element);
  sheet.addEventListener("input", () => {
    askSoon();
    suggestSoon();
    session.keepDraft(written());
  });
  title.input.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    text.input.focus();
  });
  const hints = card("Related articles", [suggested, results], tally);
  hints.classList.add("hints");
  ask();
  suggest();
  return [
    heading(
      "Draft",
      "See what the archive already has. Nothing is stored until you insert it.",
      button("Clear", clear),
      linkButton("Insert as an article", link("new", { from: "draft" }), "primary"),
    ),
    h("div", { class: "columns wide-first" }, sheet, hints),
  ];
}

// Signs the editor in, and shows the view that the address names.

import { here } from "./address.js";
import * as api from "./api.js";
import { fill, h } from "./dom.js";
import { dismiss } from "./notices.js";
import { failure, loading } from "./parts.js";
import * as session from "./session.js";
import { article } from "./views/article.js";
import { articles } from "./views/articles.js";
import { draft } from "./views/draft.js";
import { graph } from "./views/graph.js";
import { changes } from "./views/history.js";
import { map } from "./views/map.js";
import { newArticle } from "./views/new.js";
import { rules } from "./views/rules.js";
import { signIn } from "./views/sign-in.js";
import { signals } from "./views/signals.js";
import { status } from "./views/status.js";

// A view takes the address's parameters, and a signal that fires when the editor leaves it.
const VIEWS = new Map(
  Object.entries({
    draft,
    articles,
    article,
    graph,
    new: newArticle,
    map,
    signals,
    rules,
    history: changes,
    status,
  }),
);
const TABS = { article: "articles", graph: "articles", new: "articles" };
const [main, side, who] = ["view", "side", "who"].map((id) => document.getElementById(id));

let editor = null;
let visit = new AbortController();

/** `inPlace` keeps the old content, and the place in it, until the new is ready. */
async function show({ inPlace = false, refusal = "" } = {}) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  if (session.takeTokenFromAddress()) editor = null;
  if (!inPlace) {
    document.querySelector("dialog")?.close();
    fill(main, loading());
  }
  let content;
  try {
    content = session.token() ? await chosenView(signal) : signIn(refusal, show);
  } catch (error) {
    content = h("div", { class: "card" }, failure(error, show));
  }
  if (signal.aborted) return;
  side.hidden = !editor;
  const subject = inPlace && subjectOf(document.activeElement);
  fill(main, h("div", { class: "view" }, content));
  document.title = [main.querySelector("h1")?.textContent, "Lupa"].filter(Boolean).join(" · ");
  if (!inPlace) scrollTo(0, 0);
  const kin = subject && [...main.querySelectorAll("button")].find((x) => subjectOf(x) === subject);
  (kin || main.querySelector("[autofocus]") || main).focus({ preventScroll: true });
}

/** A row's buttons are named "Verb: subject", so the keyboard can stay with an article that moves. */
function subjectOf(element) {
  return element.ariaLabel?.match(/: (.*)/)?.[1];
}

async function chosenView(signal) {
  editor ??= await api.editor();
  fill(who, editor.name);
  const { view, parameters } = here();
  const name = VIEWS.has(view) ? view : "draft";
  for (const tab of side.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === `#/${TABS[name] ?? name}` ? "page" : null;
  }
  side.hidden = false;
  return VIEWS.get(name)(parameters, signal);
}

function signOut(refusal) {
  session.forgetToken();
  editor = null;
  dismiss();
  show({ refusal });
}

addEventListener("hashchange", () => show());
addEventListener("lupa:refresh", () => show({ inPlace: true }));
addEventListener("lupa:refused", (event) => signOut(event.detail));
document.getElementById("skip").addEventListener("click", () => main.focus());
document.getElementById("sign-out").addEventListener("click", () => signOut(""));
show();

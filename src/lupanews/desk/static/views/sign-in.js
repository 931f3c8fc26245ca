// Asking for a token.

import * as api from "../api.js";
import { fill, h } from "../dom.js";
import { field, form, submit } from "../parts.js";
import * as session from "../session.js";

export function signIn(refusal, done) {
  async function enter({ token, lasting }) {
    await api.editor(token.trim());
    session.keepToken(token.trim(), { lasting: Boolean(lasting) });
    done();
  }

  const secret = { name: "token", type: "password", autocomplete: "current-password" };
  const element = form(
    { class: "card sign-in" },
    enter,
    h("img", { src: "desk/icon.svg", alt: "", width: 40, height: 40 }),
    h("h1", {}, "Sign in to the desk"),
    h(
      "p",
      { class: "soft" },
      "Whoever runs Lupa can make you an editor's token with ",
      h("code", {}, "lupa\u00a0token"),
      ".",
    ),
    field("Token", h("input", { ...secret, required: true, autofocus: true })),
    h(
      "label",
      { class: "check" },
      h("input", { type: "checkbox", name: "lasting" }),
      "Stay signed in on this device",
    ),
    submit("Sign in"),
  );
  fill(element.querySelector(".fault"), refusal);
  return element;
}

// The editor's token, and the draft that is kept with it. They last as long as the tab does,
// unless the editor asks to stay signed in.

const TOKEN = "lupa.token";
const DRAFT = "lupa.draft";

export const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);

export function keepToken(value, { lasting = false } = {}) {
  forgetToken();
  (lasting ? localStorage : sessionStorage).setItem(TOKEN, value);
}

export function forgetToken() {
  sessionStorage.removeItem(TOKEN);
  localStorage.removeItem(TOKEN);
  forgetDraft();
}

/** Take the token of a sign-in link, and leave none in the address or the tab's history. */
export function takeTokenFromAddress() {
  const value = location.hash.startsWith("#token=") && location.hash.slice("#token=".length);
  if (value === false) return false;
  history.replaceState(null, "", location.pathname + location.search);
  keepToken(new URLSearchParams(`token=${value.replaceAll("+", "%2B")}`).get("token"));
  return true;
}

export const draft = () => JSON.parse(sessionStorage.getItem(DRAFT)) ?? { title: "", text: "" };
export const keepDraft = (value) => sessionStorage.setItem(DRAFT, JSON.stringify(value));
export const forgetDraft = () => sessionStorage.removeItem(DRAFT);

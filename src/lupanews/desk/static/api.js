// Every request that the desk makes. Addresses are relative, so it also works under a path prefix.

import { sentence } from "./format.js";
import * as session from "./session.js";

const NO_ANSWER = "Lupa does not answer. Check the connection, and that it is running.";
const BAD_TOKEN = "This token is not valid, or has been revoked.";
const IDS_A_REQUEST = 25;

let clockLead = 0;

/** The server's time, or up to a second less. */
export const serverTime = () => new Date(Date.now() + clockLead);

async function request(method, path, { query = {}, body, token } = {}) {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((x) => [name, x]),
  );
  const response = await fetch(`v1/${path}?${new URLSearchParams(pairs)}`, {
    method,
    cache: "no-store",
    headers: {
      Authorization: `Bearer ${(token ?? session.token() ?? "").replace(/[^!-~]/g, "?")}`,
      "Content-Type": "application/json",
    },
    body: body && JSON.stringify(body),
  }).catch(() => Promise.reject(new Error(NO_ANSWER)));
  clockLead = Date.parse(response.headers.get("Date")) - Date.now() || 0;
  if (response.ok) return response.status === 204 ? null : response.json();
  if (response.status === 401) throw refusal(BAD_TOKEN, token);
  const { detail } = await response.json().catch(() => ({}));
  const message =
    typeof detail === "string" ? sentence(detail) : `Lupa answered ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

/** Sign the editor out, unless the token was only being tried. */
function refusal(message, tried) {
  if (tried === undefined) dispatchEvent(new CustomEvent("lupa:refused", { detail: message }));
  return new Error(message);
}

const get = (path, query) => request("GET", path, { query });
const at = (id) => `articles/${encodeURIComponent(id)}`;

async function write(method, path, { query, body } = {}) {
  const { change, status } = await request(method, path, { query: { ...query, wait: true }, body });
  return { change, settled: status !== "accepted", outdated: status === "outdated" };
}

/** Return the holder of a token, or of the one that is kept, if that is an editor. */
export async function editor(token) {
  const holder = await request("GET", "whoami", { token });
  if (["editor", "owner"].includes(holder.role)) return holder;
  throw refusal(
    `The desk needs an editor's token, and this one has the role “${holder.role}”.`,
    token,
  );
}

export async function titles(ids) {
  const found = [];
  for (let i = 0; i < ids.length; i += IDS_A_REQUEST) {
    found.push(
      ...Object.entries(await get("desk/titles", { id: ids.slice(i, i + IDS_A_REQUEST) })),
    );
  }
  return new Map(found);
}

export const similar = (draft) => request("POST", "desk/draft", { body: draft });
export const sections = async (body) => (await request("POST", "desk/sections", { body })).sections;
export const find = async (q) => (await get("desk/find", { q })).articles;
export const neighbourhood = (id) => get("desk/graph", { id });
export const branch = (lang, node) => get("desk/tree", { lang, node });
export const status = () => get("desk/status");
export const trending = () => get("desk/trending");
export const signals = (period) => get("desk/signals", { period });

export const article = (id) => get(at(id));
export const related = async (id) => (await get("desk/related", { id })).related;
export const insert = (body) => write("POST", "articles", { body });
export const remove = (id) => write("DELETE", at(id));

export const rules = (on) => get("rules", { on });
export const setRule = (kind, target, on) => write("PUT", "rules", { body: { kind, target, on } });
export const clearRule = (target, on) => write("DELETE", "rules", { query: { target, on } });

export const history = async (before, limit) => (await get("history", { before, limit })).changes;
export const undo = (number) => write("POST", `history/${number}/undo`);

export const rejects = () => get("rejects");
export const reject = (entry) => get(`rejects/${entry}`);
export const retry = (entry, body) => write("POST", `rejects/${entry}/retry`, { body });
export const discard = (entry) => request("DELETE", `rejects/${entry}`);

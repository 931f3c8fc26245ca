// Every view has an address, `#/name?parameters`, so links, reloads and Back all work.

export function link(view, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#/${view}${query.size ? `?${query}` : ""}`;
}

export function here() {
  const [, view, query] = location.hash.match(/^#\/([^?]*)\??(.*)$/) ?? [];
  return { view, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(view, parameters) {
  location.hash = link(view, parameters);
}

/** Draw the present view again, after a change to what it shows. */
export function refresh() {
  dispatchEvent(new Event("lupa:refresh"));
}

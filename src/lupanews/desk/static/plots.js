// Figures and small plots, for the views that stay up to date.

import { fill, h } from "./dom.js";
import { number } from "./format.js";

/** Run `update` now, and then every few seconds until `signal` fires. */
export async function keepFresh(update, seconds, signal, fault) {
  async function follow() {
    if (signal.aborted) return;
    await update().catch((error) => fill(fault, `These figures are out of date. ${error.message}`));
    setTimeout(follow, seconds * 1000);
  }

  await update();
  setTimeout(follow, seconds * 1000);
}

export function figure(name, value, note, isAlarming) {
  return h(
    "div",
    { class: `card padded${isAlarming ? " alarming" : ""}` },
    h("dt", {}, name),
    h("dd", {}, h("p", { class: "number" }, typeof value === "number" ? number(value) : value), h("p", { class: "small" }, note)),
  );
}

/** Values over time, up to now. `describe` gives a column's tooltip. */
export function columns(values, start, describe) {
  const peak = Math.max(0, ...values);
  const column = (value, i) =>
    h("span", {
      class: !value && "none",
      style: { "--share": value && value / peak },
      title: describe?.(value, i),
    });
  return [
    h("div", { class: "bars", "aria-hidden": "true" }, values.map(column)),
    h("p", { class: "axis small" }, h("span", {}, start), h("span", {}, "Now")),
  ];
}

/** Rows of `{ label, size, value, note }`, each with a bar in proportion to its size. */
export function ranking(items) {
  const peak = Math.max(...items.map((item) => item.size));
  const row = ({ label, size, value, note }) =>
    h(
      "li",
      { style: { "--share": size && size / peak } },
      h("span", { dir: "auto" }, label),
      h("span", { class: "amount" }, h("span", { class: "small" }, note), h("strong", {}, value)),
    );
  return h("ol", { class: "ranking" }, items.map(row));
}

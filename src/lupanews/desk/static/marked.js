// A text field in which some words are marked.

import { fill, h } from "./dom.js";

// What to leave unmarked around a word: punctuation, and an elided article such as `l'`.
const EDGES = /^([^\p{L}\p{N}]*(?:\p{L}['’])?)(.*[\p{L}\p{N}\p{M}])(.*)$/u;

/** `mark` takes a test for what stands between two spaces. It goes on applying as the text changes. */
export function markedField(attributes, value, kind = "") {
  const copy = h("div", { "aria-hidden": "true", dir: "auto" });
  const input = h("textarea", { ...attributes, dir: "auto" }, value);
  let isMarked = () => false;

  function draw() {
    const parts = [""];
    for (const chunk of input.value.split(/(\s+)/)) {
      const [, before, word, after] = (isMarked(chunk) && chunk.match(EDGES)) || [];
      parts[parts.length - 1] += word ? before : chunk;
      if (word) parts.push(h("mark", {}, word), after);
    }
    fill(copy, parts, "\n"); // A last empty line takes room only if something ends it.
  }

  input.addEventListener("input", draw);
  draw();
  return {
    element: h("div", { class: `marked ${kind}` }, copy, input),
    input,
    mark(test) {
      isMarked = test;
      draw();
    },
  };
}

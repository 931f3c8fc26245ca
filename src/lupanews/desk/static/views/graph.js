// An article's neighbourhood: its list on an inner ring, and their lists on an outer one.

import { link } from "../address.js";
import * as api from "../api.js";
import { h, svg } from "../dom.js";
import { empty, heading, linkButton } from "../parts.js";
import { titleOf } from "../rows.js";

/** Each ring's half-width and half-height, in per cent of the picture. */
const RADII = [
  [0, 0],
  [23.5, 25],
  [40.5, 43],
];
const NARROW_RADII = [
  [0, 0],
  [34, 38],
];
const OUTER_PLACES = 12;
const RINGS =
  "The inner ring is the top of this article's list, and the outer one comes from their lists.";
const CAPTION = "A thicker line is a higher score. Choose an article to move to it.";

export async function graph({ id }) {
  const { nodes, edges } = await api.neighbourhood(id);
  const alone = empty("No neighbours", "No other article shares enough words with this one.");
  return [
    heading(
      "Neighbourhood",
      titleOf(nodes[0]),
      linkButton("Open the article", link("article", { id })),
    ),
    h("div", { class: "card" }, nodes.length > 1 ? picture(nodes, edges) : alone),
  ];
}

function picture(allNodes, allEdges) {
  const isNarrow = matchMedia("(width < 46rem)").matches; // A phone has room for one ring.
  const radii = isNarrow ? NARROW_RADII : RADII;
  const nodes = allNodes.filter((node) => node.ring < radii.length);
  const places = arrange(nodes, radii);
  const edges = allEdges.filter((edge) => places.has(edge.source) && places.has(edge.target));
  const lines = edges.map((edge) => line(edge, places, nodes[0].id));
  const stage = h("div", { class: isNarrow ? "graph narrow" : "graph" });
  stage.append(svg("svg", { "aria-hidden": "true" }, lines));

  function trace(id) {
    stage.classList.toggle("tracing", id !== null);
    edges.forEach((edge, i) =>
      lines[i].classList.toggle("traced", [edge.source, edge.target].includes(id)),
    );
  }

  for (const node of nodes) {
    const [left, top] = places.get(node.id);
    const attributes = {
      class: `node ring-${node.ring}`,
      href: link(node.ring ? "graph" : "article", { id: node.id }),
      style: { left, top },
      onpointerenter: () => trace(node.id),
      onfocus: () => trace(node.id),
      onpointerleave: () => trace(null),
      onblur: () => trace(null),
    };
    stage.append(h("a", attributes, h("span", { dir: "auto" }, titleOf(node))));
  }
  const scroller = h("div", { class: "scroller" }, stage);
  requestAnimationFrame(
    () => (scroller.scrollLeft = (scroller.scrollWidth - scroller.clientWidth) / 2),
  );
  return [scroller, h("p", { class: "caption small" }, !isNarrow && `${RINGS} `, CAPTION)];
}

function line({ source, target, score }, places, centre) {
  const [[x1, y1], [x2, y2]] = [places.get(source), places.get(target)];
  const isOwn = source === centre;
  return svg("line", { x1, y1, x2, y2, "stroke-width": 0.5 + 5 * score, class: isOwn && "own" });
}

/** Spread the inner ring evenly, and give each outer node the free place nearest its parent. */
function arrange(nodes, radii) {
  const inner = nodes.filter((node) => node.ring === 1);
  const start = inner.length === 2 ? 0.25 : 0;
  const turns = new Map(inner.map((node, i) => [node.id, start + i / inner.length]));
  const free = Array.from({ length: OUTER_PLACES }, (_, i) => i / OUTER_PLACES);
  for (const node of nodes.filter((node) => node.ring === 2)) {
    const nearness = (turn) => Math.cos(2 * Math.PI * (turn - turns.get(node.via)));
    turns.set(node.id, free.sort((a, b) => nearness(a) - nearness(b)).pop());
  }
  return new Map(
    nodes.map(({ id, ring }) => {
      const [angle, [x, y]] = [2 * Math.PI * (turns.get(id) ?? 0), radii[ring]];
      return [id, [`${50 + x * Math.sin(angle)}%`, `${50 - y * Math.cos(angle)}%`]];
    }),
  );
}

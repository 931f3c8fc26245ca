"""An article, its list and their lists, as a graph that is small enough to read."""

from itertools import zip_longest
from typing import Any

from lupanews.client import Client
from lupanews.lists.row import Entry

_INNER, _OUTER = 6, 12
"""The articles that each ring has room for."""


def neighbourhood(client: Client, id: str) -> dict[str, Any]:
    """Each node has its `ring`, 0 for the article itself, and the node `via` which it came."""
    own = client.related(id)["related"]
    nodes = {id: {"id": id, "title": client.article(id).title, "ring": 0, "via": None}}
    for entry in own[:_INNER]:
        nodes[entry["id"]] = {"id": entry["id"], "title": entry["title"], "ring": 1, "via": id}
    inner = _lists(client, list(nodes)[1:])
    # Every neighbour's best comes before any one's second best.
    for rank in zip_longest(*inner.values()):
        for via, entry in zip(inner, rank, strict=True):
            if entry and entry["id"] not in nodes and len(nodes) <= len(inner) + _OUTER:
                card = {"id": entry["id"], "title": entry["title"]}
                nodes[entry["id"]] = {**card, "ring": 2, "via": via}
    edges: dict[frozenset[str], dict[str, Any]] = {}
    for source, entries in {id: own, **inner}.items():
        for entry in entries:
            if entry["id"] in nodes:
                edge = {"source": source, "target": entry["id"], "score": entry["score"]}
                edges.setdefault(frozenset((source, entry["id"])), edge)
    return {"nodes": list(nodes.values()), "edges": list(edges.values())}


def _lists(client: Client, ids: list[str]) -> dict[str, list[Entry]]:
    found = {each["id"]: each["related"] for each in client.store.lists.read(ids)}
    return {id: found.get(id, []) for id in ids}

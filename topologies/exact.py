"""Redis spout → lemmatise → distribution → dispatch → compare → keep the top N."""

from lupanews.storm import topology

Exact = topology.define(clustered=False)

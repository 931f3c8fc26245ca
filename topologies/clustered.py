"""The exact topology, with a descent of the cluster tree before the comparison."""

from lupanews.storm import topology

Clustered = topology.define(clustered=True)

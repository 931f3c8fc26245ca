"""Readers' events → prepare → count. It runs beside either of the other two."""

from lupanews.storm import topology

Signals = topology.define_signals()

"""The topologies, as the submitting machine's environment sizes them."""

import os
from typing import Any

from streamparse import Grouping, Topology

from lupanews.errors import InvalidSetting
from lupanews.flow.feeder import MAX_PENDING
from lupanews.signals import feeder
from lupanews.store.keys import Keys
from lupanews.storm import bolts, signals
from lupanews.storm.component import PREFIX
from lupanews.storm.spout import InboxSpout


def define(*, clustered: bool) -> Any:
    """Return a topology's class."""
    inbox = InboxSpout.spec("inbox")
    lemmatise = bolts.LemmatiseBolt.spec("lemmatise", [inbox], _number("LUPA_LEMMATISE_TASKS", 2))
    distribution = bolts.DistributionBolt.spec("distribution", [lemmatise])
    specs = [inbox, lemmatise, distribution, bolts.DispatchBolt.spec("dispatch", [distribution])]
    if clustered:
        specs.append(bolts.DescendBolt.spec("descend", [specs[-1]]))
    shards = _number("LUPA_COMPARE_TASKS", 2)
    compare = bolts.CompareBolt.spec("compare", {specs[-1]: Grouping.ALL}, shards)
    specs += [compare, bolts.RankBolt.spec("rank", [compare])]
    return _topology("Clustered" if clustered else "Exact", specs, MAX_PENDING)


def define_signals() -> Any:
    """Each stage is one task, so that batches reach the last in order."""
    events = signals.EventSpout.spec("events")
    prepare = signals.PrepareBolt.spec("prepare", [events])
    specs = [events, prepare, signals.CountBolt.spec("count", [prepare])]
    return _topology("Signals", specs, feeder.MAX_PENDING)


def _topology(name: str, specs: list[Any], pending: int) -> Any:
    config = {
        PREFIX: Keys().inbox.partition(":")[0],
        "topology.max.spout.pending": pending,
        "topology.message.timeout.secs": _number("LUPA_TUPLE_TIMEOUT", 30),
        "topology.subprocess.timeout.secs": 120,
    }
    members = {spec.name: spec for spec in specs}
    return type(Topology)(name, (Topology,), members | {"config": config})


def _number(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise InvalidSetting(f"{name} must be a whole number from 1 up, not {text!r}")
    return int(text)

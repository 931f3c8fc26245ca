"""Submission to a cluster, over Thrift. It needs neither Java nor a checkout."""

import json
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from streamparse import thrift
from thriftpy2.rpc import make_client
from thriftpy2.thrift import TException
from thriftpy2.transport import TFramedTransportFactory

from lupanews.errors import LupaError
from lupanews.storm.jar import topology_jar
from lupanews.storm.tunnel import tunnel

TIMEOUT_MILLISECONDS = 60_000
CHUNK_BYTES = 300_000
POLL_SECONDS = 0.5


@contextmanager
def connect(host: str, port: int, ssh: str | None) -> Iterator[Any]:
    """Yield a client of the Nimbus at an address, which is as the host `ssh` sees it if given."""
    where = f"{host}:{port}" + (f" through {ssh}" if ssh else "")
    with ExitStack() as stack:
        socket = ssh and str(stack.enter_context(tunnel(ssh, f"{host}:{port}")))
        try:
            nimbus = make_client(
                thrift.Nimbus,
                host,
                port,
                unix_socket=socket,
                trans_factory=TFramedTransportFactory(),
                timeout=TIMEOUT_MILLISECONDS,
            )
            yield stack.enter_context(closing(nimbus))
        except (TException, OSError) as error:
            reason = getattr(error, "msg", None) or getattr(error, "message", None) or error
            raise LupaError(f"Nimbus at {where}: {reason}") from error


def use_virtualenv(topology: Any, folder: str) -> None:
    """Have the supervisors run the components from a virtualenv, whatever their PATH."""
    for spec in topology.specs:
        spec.component_object.shell.execution_command = f"{folder}/bin/streamparse_run"


def submit(nimbus: Any, topology: Any, name: str, *, workers: int | None, replace: bool) -> int:
    """Return the number of workers asked for, which by default is one for each supervisor."""
    is_running = _is_running(nimbus, name)
    if is_running and not replace:
        raise LupaError(f"a topology named {name} is running. Replace it with --replace.")
    workers = workers or max(len(nimbus.getClusterInfo().supervisors), 1)
    jar = _upload(nimbus, topology_jar())
    if is_running:
        # Tuples in flight are not waited for: their entries stay in the inbox.
        nimbus.killTopologyWithOpts(name, thrift.KillOptions(wait_secs=0))
        while _is_running(nimbus, name):
            time.sleep(POLL_SECONDS)
    config = {"topology.acker.executors": workers, **topology.config, "topology.workers": workers}
    nimbus.submitTopology(name, jar, json.dumps(config), topology.thrift_topology)
    return workers


def _is_running(nimbus: Any, name: str) -> bool:
    return any(topology.name == name for topology in nimbus.getClusterInfo().topologies)


def _upload(nimbus: Any, jar: bytes) -> str:
    location: str = nimbus.beginFileUpload()
    for start in range(0, len(jar), CHUNK_BYTES):
        nimbus.uploadChunk(location, jar[start : start + CHUNK_BYTES])
    nimbus.finishFileUpload(location)
    return location

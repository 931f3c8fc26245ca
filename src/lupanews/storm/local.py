"""A topology on this machine, in Storm's LocalCluster.

Storm's daemons listen on every interface, and so does the ZooKeeper built into LocalCluster.
LocalCluster with a ZooKeeper of our own, on loopback, opens no port to the outside.
"""

import json
import math
import os
import socket
import sysconfig
import time
from dataclasses import dataclass
from pathlib import Path
from subprocess import Popen
from typing import Any

from lupanews.errors import LupaError
from lupanews.storm.group import ProcessGroup
from lupanews.storm.home import FILES, Say, find_java, flux_jar, storm_home
from lupanews.storm.jvm import Jvm

FOR_EVER = 2**31 - 1
"""The most seconds that LocalCluster takes."""
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class LocalStorm:
    home: Path
    flux: Path

    @classmethod
    def install(cls, say: Say) -> "LocalStorm":
        find_java()
        return cls(storm_home(say), flux_jar(say))

    def run(self, jar: bytes, definition: str, redis: str, seconds: float = math.inf) -> None:
        """Run the topology that `definition` gives in Flux's YAML, on the server `redis`."""
        with ProcessGroup() as group:
            (group.folder / "topology.jar").write_bytes(jar)
            (group.folder / "topology.yaml").write_text(definition, "utf-8")
            jvm = Jvm(self.home, group.folder, FILES / "local.xml", {})
            port = _free_port()
            zookeeper = group.start(jvm.zookeeper(port))
            while not _is_listening(port):
                _check("ZooKeeper", zookeeper)
                time.sleep(POLL_SECONDS)
            storm = group.start(self._command(jvm, group.folder, port), _environ(redis))
            # Storm's own way to stop fills the screen with errors, and has nothing to save.
            start = time.monotonic()
            while time.monotonic() - start < seconds:
                _check("ZooKeeper", zookeeper)
                _check("Storm", storm)
                time.sleep(POLL_SECONDS)

    def _command(self, jvm: Jvm, folder: Path, port: int) -> list[str]:
        jar = folder / "topology.jar"
        return jvm.command(
            f"-Dstorm.jar={jar}",
            f"-Djava.util.logging.config.file={os.devnull}",
            f"-Dstorm.local.sleeptime={FOR_EVER}",
            f"-Dstorm.local.zookeeper=127.0.0.1:{port}",
            "org.apache.storm.LocalCluster",
            "org.apache.storm.flux.Flux",
            "--no-splash",
            "topology.yaml",
            before=[jar],
            after=[self.flux],
        )


def flux_definition(topology: Any, name: str) -> str:
    """Return a streamparse topology in Flux's YAML, of which JSON is a subset."""
    config = {**topology.config, "topology.workers": 1, "topology.acker.executors": 1}
    return json.dumps({**topology.to_flux_dict(name), "config": config})


def _environ(redis: str) -> dict[str, str]:
    """Let Storm find this Python's `streamparse_run`, even if its virtualenv is not active."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    return {**os.environ, "PATH": path, "LUPA_REDIS": redis}


def _check(name: str, process: Popen[bytes]) -> None:
    if process.poll() is not None:
        raise LupaError(
            f"{name} stopped with status {process.returncode}. "
            "Articles that were not listed are still in the inbox."
        )


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def _is_listening(port: int) -> bool:
    with socket.socket() as connection:
        return connection.connect_ex(("127.0.0.1", port)) == 0

"""Command lines for Storm's Java programs."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from lupanews.storm.home import find_java

# The work is done in Python, so a quick start is worth more than optimised Java.
QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData")


class Jvm:
    """Programs with all their files in `folder`. From `home` they take jars, and no settings."""

    def __init__(
        self, home: Path, folder: Path, logging: Path, settings: Mapping[str, object]
    ) -> None:
        self._folder = folder
        self._classpath = [folder / "conf", home / "lib" / "*"]
        self._start = [
            find_java(),
            *QUICK_START,
            f"-Dstorm.home={folder}",
            f"-Dstorm.log.dir={folder / 'logs'}",
            f"-Djava.io.tmpdir={folder}",
            f"-Dlog4j.configurationFile={logging}",
        ]
        common = {
            "storm.zookeeper.servers": ["127.0.0.1"],
            "nimbus.seeds": ["127.0.0.1"],
            "storm.local.hostname": "127.0.0.1",
            "storm.local.dir": str(folder / "state"),
            "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
            "supervisor.monitor.frequency.secs": 1,
        }
        (folder / "lib-worker").symlink_to(home / "lib")
        (folder / "conf").mkdir()
        text = json.dumps({**common, **settings}, ensure_ascii=False)
        (folder / "conf" / "storm.yaml").write_text(text, "utf-8")

    def command(
        self, *words: str, before: Sequence[Path] = (), after: Sequence[Path] = ()
    ) -> list[str]:
        """Return the line for options, a class and its arguments, with jars around Storm's."""
        classpath = os.pathsep.join(map(str, [*before, *self._classpath, *after]))
        return [*self._start, "-cp", classpath, *words]

    def zookeeper(self, port: int) -> list[str]:
        """Return the line for an empty ZooKeeper that listens on loopback alone."""
        settings = {
            "tickTime": 2000,
            "dataDir": self._folder / "zookeeper",
            "clientPort": port,
            "clientPortAddress": "127.0.0.1",
            "admin.enableServer": "false",
            "forceSync": "no",
        }
        file = self._folder / "conf" / "zoo.cfg"
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        server = "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain"
        return self.command(server, str(file))

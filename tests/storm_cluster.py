"""Real ZooKeeper, Nimbus and a supervisor with two worker slots, in namespaces of their own.

Storm's daemons listen on every interface and run any code they are sent, so they get a network
with loopback alone. Their PID namespace ends when its standard input closes, and takes along every
process, however the caller ends.
"""

import fcntl
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time
from importlib.util import find_spec
from pathlib import Path

from lupanews.errors import LupaError
from lupanews.storm.home import find_java, storm_home
from lupanews.storm.jvm import QUICK_START, Jvm
from processes import descendants, inner_pid

ROOT = Path(__file__).parents[1]
IS_ROOT = os.geteuid() == 0
UNSHARE = [
    "unshare",
    "-n",
    "-p",
    "-f",
    "--mount-proc",
    "--kill-child",
    *([] if IS_ROOT else ["-r"]),
]
PROGRAMS = {
    "mvn": "maven",
    "lein": "leiningen",
    "ip": "iproute2",
    "ss": "iproute2",
    "ps": "procps",
    "kill": "procps",
    "unshare": "util-linux",
    "nsenter": "util-linux",
}
PATIENCE_SECONDS = 120
SETTINGS = {
    "supervisor.slots.ports": [6700, 6701],
    "nimbus.monitor.freq.secs": 1,
    "supervisor.heartbeat.frequency.secs": 1,
    "supervisor.worker.shutdown.sleep.secs": 1,
    "task.refresh.poll.secs": 1,
    "worker.childopts": " ".join(["-Xmx768m", *QUICK_START]),
}
LOGGING = """<Configuration>
  <Appenders>
    <File name="file" fileName="%s"><PatternLayout pattern="%%d %%p [%%t] %%c{1} %%m%%n"/></File>
  </Appenders>
  <Loggers>
    <Logger name="org.apache.storm.shade" level="warn"/>
    <Root level="info"><AppenderRef ref="file"/></Root>
  </Loggers>
</Configuration>"""
WORKER_LOG = "${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}"
AWAIT_SUPERVISOR = """
import time
from streamparse.util import get_nimbus_client
while True:
    try:
        if get_nimbus_client(host="127.0.0.1", port=6627).getClusterInfo().supervisors:
            break
    except Exception:
        pass
    time.sleep(0.2)
"""


def missing():
    """Return why the cluster cannot run here, or None."""
    try:
        find_java()
    except LupaError as error:
        return str(error).partition(". Install")[0]
    if not find_spec("streamparse"):
        return "streamparse is not installed; run scripts/setup"
    if sys.platform != "linux":
        return "the cluster needs the namespaces of Linux"
    if packages := {package for name, package in PROGRAMS.items() if not shutil.which(name)}:
        return f"programs are missing; run: sudo apt install {' '.join(sorted(packages))}"
    trial = subprocess.run([*UNSHARE, "ip", "link", "set", "lo", "up"], capture_output=True)
    if trial.returncode:
        return f"this user cannot make namespaces ({trial.stderr.decode().strip()})"
    return None


class Cluster:
    """`environment` is the supervisor's, and so the components'. Reach Redis by a Unix socket."""

    def __init__(self, folder, environment=None, project=ROOT):
        self.folder = Path(folder).resolve()
        self._project = project
        self._components_environment = environment or {}
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith("LUPA_")},
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
            "LEIN_ROOT": "1",
            "STREAMPARSE_NIMBUS": "127.0.0.1:6627",
        }
        self._submitted = None

    def __enter__(self):
        self.folder.mkdir(parents=True, exist_ok=True)
        daemons = " & ".join(map(shlex.join, self._daemons()))
        script = f"ip link set lo up || exit; {{ {daemons} & }} >&2; echo up; cat; exit"
        with (self.folder / "daemons.log").open("w") as log:
            self._process = subprocess.Popen(
                [*UNSHARE, "bash", "-c", script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self.folder,
                env={**self._environment, **self._components_environment},
                start_new_session=True,
            )
        try:
            assert self._process.stdout.readline() == b"up\n", self.logs()
            self._first_pid = next(iter(descendants(self._process.pid)))
            self._fetch_lein_dependencies()
            self.run(sys.executable, "-c", AWAIT_SUPERVISOR)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self._process.communicate()

    def submit(self, name, environment=None):
        """Put a topology on both workers with `sparse submit`, in place of the one before.

        Returns once both JVMs exist. `environment` is for the topology's definition.
        """
        if self._submitted:
            self.sparse("kill", "-n", self._submitted, "--wait", "0", check=False)
            self.await_workers(0)
        # Every build in a checkout uses the same folders.
        with (self._project / "project.clj").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.sparse("submit", "-n", name, "-w", 2, "-f", "--wait", 0, environment=environment)
        self._submitted = name
        self.await_workers(2)

    def sparse(self, command, *args, **options):
        """Run `sparse submit`, `list` or `kill` on this cluster, and return what it prints."""
        return self.run("sparse", command, "-e", "local", "--timeout", 60000, *args, **options)

    def run(self, *line, environment=None, check=True):
        """Run a program in the project's folder and the cluster's network; return its output."""
        user = [] if IS_ROOT else ["-U", "--preserve-credentials"]
        enter = ["nsenter", "-t", self._first_pid, "-n", "-p", "-m", *user]
        try:
            result = subprocess.run(
                list(map(str, [*enter, "env", "-C", self._project, *line])),
                env={**self._environment, **{k: str(v) for k, v in (environment or {}).items()}},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
        except subprocess.TimeoutExpired as error:
            raise AssertionError(f"{error}\n{self.logs()}") from None
        assert not (check and result.returncode), f"{result.stdout}\n{self.logs()}"
        return result.stdout

    def worker_pids(self):
        """Return the ids of the worker JVMs, in the order of their slots."""
        found = [
            (re.search(r"-Dworker\.port=(\d+)", " ".join(words))[1], pid)
            for pid, words in descendants(self._process.pid).items()
            # A worker's parent has the same line, after a class of its own.
            if "org.apache.storm.daemon.worker.Worker" in words
            and "org.apache.storm.LogWriter" not in words
        ]
        return [pid for _, pid in sorted(found)]

    def component_pids(self, name):
        """Return the ids of a component's Python processes that have greeted their workers."""
        pattern = rf"-{name}-executor\[.*Launched subprocess with pid (\d+)"
        logged = {
            int(pid)
            for log in self.folder.glob("logs/workers-artifacts/*/*/worker.log")
            for pid in re.findall(pattern, log.read_text(errors="replace"))
        }
        return [
            pid
            for worker in self.worker_pids()
            for pid in descendants(worker)
            if inner_pid(pid) in logged
        ]

    def await_workers(self, count):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while len(self.worker_pids()) != count:
            assert time.monotonic() < deadline, f"There are not {count} workers.\n{self.logs()}"
            time.sleep(0.1)

    def logs(self, lines=40):
        """Return the end of each log."""
        parts = []
        for log in sorted(self.folder.rglob("*.log"), key=lambda path: len(path.parts)):
            ending = log.read_text(errors="replace").splitlines()[-lines:]
            parts += [f"==> {log}", *(line[:400] for line in ending)]
        return "\n".join(parts)

    def _daemons(self):
        logging = self.folder / "log4j2"
        logging.mkdir()
        (logging / "worker.xml").write_text(LOGGING % WORKER_LOG)
        (logging / "cluster.xml").write_text(LOGGING % "${sys:storm.log.dir}/${sys:name:-zk}.log")
        jvm = Jvm(storm_home(print), self.folder, logging / "cluster.xml", SETTINGS)
        return [
            jvm.zookeeper(2181),
            jvm.command("-Dname=nimbus", "org.apache.storm.daemon.nimbus.Nimbus"),
            jvm.command("-Dname=supervisor", "org.apache.storm.daemon.supervisor.Supervisor"),
        ]

    def _fetch_lein_dependencies(self):
        """Inside the namespace, lein has no network."""
        result = subprocess.run(
            ["lein", "deps"], cwd=self._project, env=self._environment, capture_output=True
        )
        assert result.returncode == 0, result.stderr.decode()

"""Storm's jars: those under `STORM_HOME`, or else a set that Maven puts in the user's cache."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from lupanews.errors import LupaError

FILES = Path(__file__).with_name("files")
VERSION = (FILES / "version").read_text().strip()
OLDEST_JAVA = 17
LOG_LINES = 12

_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin"
_REMEDY = """Install it with one of these:
  sudo apt install {}     (Debian, Ubuntu)
  brew install {}     (macOS)"""

Say = Callable[[str], None]


def find_java() -> str:
    """Return the `java` of `JAVA_HOME`, or else of PATH, as Storm and Maven choose it."""
    java_home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=f"{java_home}/bin" if java_home else None)
    cause = f"there is no java in {'JAVA_HOME' if java_home else 'PATH'}"
    if java:
        output = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        version = re.search(r'version "(\d+)[^"]*"', output)
        if version and int(version[1]) >= OLDEST_JAVA:
            return java
        cause = f"{java} is {version[0]}" if version else f"{java} does not run"
    remedy = _REMEDY.format("default-jre-headless", "openjdk")
    raise LupaError(f"Storm needs Java {OLDEST_JAVA} or later, but {cause}. {remedy}")


def storm_home(say: Say) -> Path:
    """Return a folder that has Storm's jars in `lib`."""
    if named := os.environ.get("STORM_HOME"):
        if not any(Path(named).glob("lib/storm-server-2.*.jar")):
            raise LupaError(
                f"STORM_HOME is {named}, which has no lib/storm-server-2.*.jar. "
                "Point it at Storm 2, or unset it to have Storm installed."
            )
        return Path(named).resolve()
    return _cached("storm", _fetch_storm, say)


def flux_jar(say: Say) -> Path:
    """Return Flux, which builds a topology from a YAML file."""
    return _cached("flux", _fetch_flux, say) / "flux-core.jar"


def _cached(name: str, fetch: Callable[[Path], None], say: Say) -> Path:
    """Return a folder of the cache. It gets its name only once it is complete."""
    cache = user_cache_path("lupa", appauthor=False)
    folder = cache / f"{name}-{VERSION}"
    if folder.is_dir():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.is_dir():
                say(f"Installing {name.title()} {VERSION} in {folder}")
                with tempfile.TemporaryDirectory(dir=cache) as work:
                    draft = Path(work, name)
                    draft.mkdir()
                    fetch(draft)
                    draft.rename(folder)
    except OSError as error:
        raise LupaError(f"cannot install {name.title()} in {cache}: {error}") from error
    return folder


def _fetch_storm(folder: Path) -> None:
    shutil.copy(FILES / "pom.xml", folder)
    _maven(
        folder,
        f"{_PLUGIN}:3.11.0:copy-dependencies",
        f"-Dstorm.version={VERSION}",
        "-DincludeScope=runtime",
        "-DoutputDirectory=lib",
    )


def _fetch_flux(folder: Path) -> None:
    # This version of the plugin gets a jar without its POM, whose parent does not resolve.
    _maven(
        folder,
        f"{_PLUGIN}:2.8:get",
        f"-Dartifact=org.apache.storm:flux-core:{VERSION}",
        "-Dtransitive=false",
        "-Ddest=flux-core.jar",
    )


def _maven(folder: Path, *arguments: str) -> None:
    if not shutil.which("mvn"):
        remedy = _REMEDY.format("maven", "maven")
        raise LupaError(f"Lupa gets Storm with Maven, but there is no mvn in PATH. {remedy}")
    result = subprocess.run(
        ["mvn", "--batch-mode", "--quiet", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    if result.returncode:
        lines = "\n  ".join(result.stdout.strip().splitlines()[:LOG_LINES])
        raise LupaError(f"Maven could not get Storm {VERSION}:\n  {lines}")

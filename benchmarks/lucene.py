"""Builds the Lucene peer. Needs Maven, and Java 21 or later on PATH or in `JAVA_HOME`."""

import os
import subprocess
from pathlib import Path

SOURCE = Path(__file__).parent / "peers/lucene"


def build(folder: Path) -> list[str | Path]:
    """Return the command that runs it."""
    tools = Path(os.environ["JAVA_HOME"], "bin") if "JAVA_HOME" in os.environ else Path()
    fetch = ["dependency:copy-dependencies", f"-DoutputDirectory={folder}"]
    subprocess.run(["mvn", "-q", "-B", "-f", SOURCE / "pom.xml", *fetch], check=True, stdout=2)
    classes = ["-cp", f"{folder}{os.pathsep}{folder}/*"]
    subprocess.run([tools / "javac", *classes, "-d", folder, SOURCE / "Peer.java"], check=True)
    options = ["-XX:+UseParallelGC", "-Xmx4g", "--add-modules=jdk.incubator.vector"]
    return [tools / "java", *options, *classes, "Peer"]

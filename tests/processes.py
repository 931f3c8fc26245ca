"""Looks at processes through Linux's /proc."""

import re
from collections import defaultdict
from pathlib import Path


def descendants(ancestor):
    """Return the command line of each living descendant by its id, parents before children."""
    children = defaultdict(list)
    for folder in Path("/proc").glob("[0-9]*"):
        if status := _status(folder.name):
            children[int(status[1])].append(int(folder.name))
    found = list(children[ancestor])
    for pid in found:
        found += children[pid]
    return {pid: _read(pid, "cmdline").split("\0") for pid in found if is_alive(pid)}


def is_alive(pid):
    return _status(pid)[:1] not in ([], ["Z"], ["X"])


def inner_pid(pid):
    """Return the id that a process has in its own namespace, or None if it has gone."""
    match = re.search(r"^NSpid:.*\t(\d+)$", _read(pid, "status"), re.MULTILINE)
    return int(match[1]) if match else None


def _status(pid):
    return _read(pid, "stat").rpartition(")")[2].split()


def _read(pid, name):
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except OSError:
        return ""

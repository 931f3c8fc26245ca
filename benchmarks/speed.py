"""Lupa and its peers as whole processes, in turn, on one corpus and the same cores.

    python benchmarks/speed.py ENGLISH.jsonl.xz... [--rounds 5] [--plot ratios.png]

Needs the `benchmarks` extra, and what `lucene.py` names. Prints a table of ratios.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

import lucene
from common import LUPA

PEERS = Path(__file__).with_name("peers")
BASE = "lupa related"

Command = list[str | Path]


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of its largest process."""


def run(command: Command) -> Run:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"this failed: {' '.join(map(str, command))}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024)


def one_round(files: list[str], java: Command) -> dict[str, Run]:
    with tempfile.TemporaryDirectory() as data:
        commands: dict[str, Command] = {
            BASE: [LUPA, "related"],
            "scikit-learn with sparse_dot_topn": [sys.executable, PEERS / "scikit_learn.py"],
            "bm25s with numba": [sys.executable, PEERS / "bm25.py"],
            "Lucene MoreLikeThis": [*java, "0"],
            "lupa import --wait": [LUPA, "import", "--wait", "--data", data],
        }
        return {name: run([*command, *files]) for name, command in commands.items()}


def plot(ratios: dict[str, list[float]], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 2.4), layout="constrained")
    axes = figure.subplots()
    middles = [median(each) for each in ratios.values()]
    colours = ["#0b6e6e" if name.startswith("lupa") else "#9aa3ab" for name in ratios]
    axes.barh(list(ratios), middles, color=colours)
    for place, each in enumerate(ratios.values()):
        axes.plot([min(each), max(each)], [place, place], color="black")
        axes.annotate(f"  {median(each):.1f}×", (max(each), place), va="center")
    axes.set(xlabel=f"Time as a ratio to {BASE}, with its range", xlim=(0, 1.2 * max(middles)))
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("files", nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--plot", default="ratios.png")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        java = lucene.build(Path(folder))
        # Fills the cache of compiled code.
        run([LUPA, "demo", "--data", folder])
        run([LUPA, "related", options.files[0]])
        rounds = [one_round(options.files, java) for _ in range(options.rounds)]
    ratios = {name: [x[name].seconds / x[BASE].seconds for x in rounds] for name in rounds[0]}
    print(f"| Process | Median | Time as a ratio to `{BASE}` (range) | Memory |")
    print("|---|---|---|---|")
    for name, each in ratios.items():
        seconds, megabytes = map(median, zip(*(x[name] for x in rounds), strict=True))
        spread = f"{median(each):.2f} ({min(each):.2f}–{max(each):.2f})"
        print(f"| {name} | {seconds:.1f} s | {spread} | {megabytes:,.0f} MB |")
    plot(ratios, options.plot)


if __name__ == "__main__":
    main()

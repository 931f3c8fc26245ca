"""Prints a large corpus, each article made from the paragraphs of three real ones.

python benchmarks/remix.py COUNT FILE... > large.jsonl
"""

import random
import sys

import msgspec
from common import read
from msgspec.structs import replace

articles, chance = read(sys.argv[2:]), random.Random(0)
for number in range(int(sys.argv[1])):
    sources = chance.sample(articles, 3)
    parts = [
        part for each in sources for part in each.text.split("\n\n") if chance.random() < 1 / 3
    ]
    remixed = replace(sources[0], id=f"m{number}", text="\n\n".join(parts))
    sys.stdout.buffer.write(msgspec.json.encode(remixed) + b"\n")

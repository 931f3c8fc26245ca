"""Made-up articles whose likeness is planted."""

import json
import random
import time
from itertools import accumulate

from lupanews.cli.demo import SAMPLE


def sample():
    return [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]


def words(subject, count=40, start=0):
    """Return words that no other subject has, and that no lemmatiser changes."""
    return " ".join(f"{subject}{number}" for number in range(start, start + count))


def article(id, text, title="", **fields):
    return {"id": id, "title": title, "text": text, "lang": "en", **fields}


def on(subject, id, shared=12, **fields):
    """Return an article of 40 words, `shared` of which are its subject's."""
    own = "own" + str(id).encode().hex()[-40:] + "x"
    return article(id, f"{words(subject, shared)} {words(own, 40 - shared)}", **fields)


def ids(entries):
    return [entry["id"] for entry in entries]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Newsroom:
    """Writes seeded random news, with subjects, common words, updates, copies and a footer."""

    _ZIPF = tuple(accumulate(1 / rank for rank in range(1, 401)))

    def __init__(self, seed, subjects=12):
        self.random = random.Random(seed)
        self._subjects = subjects
        self._written = []

    def write(self, id, **fields):
        chance = self.random.random()
        if self._written and chance < 0.3:
            title, text, lang = self.random.choice(self._written)
            if chance > 0.07:
                kept = text.split(" ")[self.random.randrange(25) :]
                text = " ".join([*self._words("update", self.random.randrange(1, 25)), *kept])
        else:
            subject = f"subject{self.random.randrange(self._subjects)}x"
            body = self._words(subject, self.random.randrange(2, 40)) + self._words("common", 20)
            self.random.shuffle(body)
            text = " ".join(body[: self.random.choice([3, 60, 60, 60, 60, 60])])
            text += "\n" + words("footer", 15) if chance > 0.7 else ""
            title = " ".join(self._words(subject, self.random.randrange(3)))
            lang = "es" if self.random.random() < 0.15 else "en"
        self._written.append((title, text, lang))
        return article(id, text, title, lang=lang, **fields)

    def _words(self, subject, count):
        return [
            f"{subject}{n}"
            for n in self.random.choices(range(400), cum_weights=self._ZIPF, k=count)
        ]

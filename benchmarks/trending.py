"""Replays an archive in date order, and tells on which days a word is among the ten that rise most.

    python benchmarks/trending.py WORD FILE...

The words are taken at each midnight in UTC, from the articles published until then.
"""

import sys
from datetime import UTC, datetime
from itertools import groupby

from lupanews.article import Article
from lupanews.cli.files import Files
from lupanews.settings import Settings
from lupanews.signals.news.follower import in_order
from lupanews.signals.news.rising import Rising
from lupanews.signals.news.trends import is_telling
from lupanews.signals.settings import SignalSettings, seconds
from lupanews.words.analyser import Analyser

DAY = 86_400


def main(word: str, *paths: str) -> None:
    read = (x for x in Files(list(paths)) if isinstance(x, Article))
    dated = sorted(((x.published.timestamp(), x) for x in read if x.published), key=lambda x: x[0])
    settings, analyser, spellings = SignalSettings(), Analyser(Settings()), {}
    rising = Rising(seconds(settings.rising_half_life), seconds(settings.usual_half_life))
    days = most = 0
    print("| Day | Place | Score | Times the usual | The first five |\n|---|---|---|---|---|")
    for day, group in groupby(dated, lambda pair: pair[0] // DAY):
        times, articles = zip(*group, strict=True)
        for time, x, (lang, lemmas) in zip(
            times, articles, analyser.analyse(articles), strict=True
        ):
            rising.put(x.id, time, found := in_order(lemmas))
            spellings |= {y: analyser.lexicon(lang).spellings[y] for y in found.tolist()}
        rising.advance((day + 1) * DAY)
        rises = [
            x for x in rising.rises(set(rising.recent())) if is_telling(spellings[x.lemma], lang)
        ]
        words = [spellings[rise.lemma] for rise in rises[:10]]
        days, most = days + 1, max(most, rising.size)
        if word in words:
            rise, date = rises[words.index(word)], datetime.fromtimestamp(day * DAY, UTC).date()
            figures = f"{words.index(word) + 1} | {rise.score:.0f} | {rise.level / rise.usual:.1f}"
            print(f"| {date} | {figures} | {', '.join(words[:5])} |", flush=True)
    print(f"\n{len(dated):,} articles on {days:,} days. At most {most:,} of", end=" ")
    print(f"{len(spellings):,} lemmas had a count at once.")


if __name__ == "__main__":
    main(*sys.argv[1:])

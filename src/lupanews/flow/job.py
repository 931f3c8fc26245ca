"""What passes between the stages that follow the log. It names articles, and carries none."""

import msgspec
from msgspec.structs import replace

from lupanews.batches import batches
from lupanews.store.lists import Turn

LARGEST_PIECE = 2048


class Job(msgspec.Struct, frozen=True):
    """Make some articles' lists. Jobs run one at a time, in order, and any may run twice."""

    turn: Turn
    lang: str
    ids: list[str]
    is_renewal: bool
    """All the language's lists are being made again, so no other list needs mending."""
    end: int | None = None
    """The position of the log that the lists have reached once this job is done."""
    clustered: bool = False
    only_grows: bool = False
    """The articles go into the tree. Their lists come later, when all of them are there."""
    leaves: dict[str, list[int]] | None = None
    """From the descend stage: where to search for each article, and for the lists that show it."""

    def pieces(self, size: int) -> list["Job"]:
        *first, last = list(batches(self.ids, size)) or [[]]
        return [*(replace(self, ids=ids, end=None) for ids in first), replace(self, ids=last)]


class Part(msgspec.Struct):
    """One shard's answer to a job."""

    candidates: dict[str, tuple[float, list[str]]]
    """For each of the job's articles: a cut-off, and the shard's articles that may reach it."""
    newcomers: dict[str, list[str]]
    """For the shard's articles: those of the job that may reach their own cut-offs."""

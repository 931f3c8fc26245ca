"""Commands that print lists."""

import sys
from collections.abc import Callable
from itertools import tee
from typing import Any

import click
import msgspec

from lupanews.article import MAX_TEXT, Article
from lupanews.cli.connection import connect, store_options
from lupanews.cli.files import Files, reads_files
from lupanews.cli.output import format_option, print_lists
from lupanews.cli.terminal import counted, progress_bars, say
from lupanews.errors import InvalidArticle
from lupanews.settings import MAX_N, Settings, parse_duration

_DEFAULTS = Settings()
_LONGEST_HEADLINE = 200
_LENGTH = click.IntRange(1, MAX_N)

explain_option = click.option(
    "--explain", is_flag=True, help="Add each shared word's part of the score."
)
lang_option = click.option(
    "--lang", metavar="CODE", help="For articles that state none. [default: detect it]"
)


def request_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--exclude", metavar="ID", multiple=True, help="Leave out. May be repeated."),
        click.option(
            "--max-age",
            metavar="AGE",
            callback=lambda _context, _option, text: parse_duration(text) if text else None,
            help="Only articles published within, for example, 12h or 30d.",
        ),
        click.option("--section", metavar="NAME", help="Only articles of this section."),
        click.option(
            "-n", type=_LENGTH, help="Entries in the list. [default: the store's setting]"
        ),
    ):
        command = option(command)
    return command


@click.command()
@reads_files
@click.option("-n", type=_LENGTH, default=_DEFAULTS.n, show_default=True, help="Entries a list.")
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=_DEFAULTS.min_score,
    show_default=True,
    help="Leave out what scores less.",
)
@click.option("--keep-copies", is_flag=True, help="List copies and updates like any other article.")
@click.option("--half-life", metavar="AGE", help="Prefer newer articles, for example by 30d.")
@lang_option
@click.option(
    "--pipeline",
    "pipelines",
    type=(str, str),
    multiple=True,
    metavar="CODE NAME",
    help="Lemmatise a language with a trained spaCy pipeline.",
)
@click.option(
    "--measure",
    type=click.Choice(["kl", "epsilon"]),
    default="kl",
    show_default=True,
    help="epsilon is the first Lupa's formula.",
)
@explain_option
@format_option
def related(
    files: Files,
    pipelines: tuple[tuple[str, str], ...],
    measure: str,
    explain: bool,
    form: str,
    **settings: object,
) -> None:
    """Files in, one list an article out. Needs no server.

    A FILE is whatever `lupa import` reads; - is standard input.
    """
    from lupanews.words.helper import helper_process

    checked = _DEFAULTS.changed({**settings, "pipelines": dict(pipelines)})
    with helper_process() as helper, progress_bars() as progress:
        from lupanews.offline import make_lists  # Meanwhile, the helper loads spaCy.

        items, again = tee(files)
        lists = make_lists(items, checked, measure, explain, progress, helper)
    articles = [item for item in again if isinstance(item, Article)]
    titles = {article.id: article.title for article in articles}
    print_lists(lists, form, titles)
    if repeats := len(articles) - len(titles):
        say(f"{counted(repeats, 'record')} repeated an id; the newest version counts.")
    if hidden := len(titles) - len(lists):
        say(f"Left out {counted(hidden, 'article')}: embargoed, expired or withdrawn.")
    files.finish()


@click.command()
@click.argument("id")
@request_options
@explain_option
@format_option
@store_options
def show(id: str, form: str, **request: Any) -> None:
    """Print an article's list."""
    with connect() as client:
        client.apply_due()
        found = client.related(id, **request)
        titles = {id: client.article(id).title} if form == "table" else {}
    print_lists([found], form, titles)


@click.command()
@request_options
@click.option("--lang", metavar="CODE", help="[default: the likeliest of the store's languages]")
@explain_option
@click.option("--encoding", default="utf-8", show_default=True, help="Of the draft.")
@format_option
@store_options
def similar(lang: str | None, encoding: str, form: str, **request: Any) -> None:
    """Print a list for the draft on standard input.

    The draft is plain text, whose first line may be its title, or HTML, or a JSON object with
    `title` and `text`. Nothing is stored.
    """
    draft = _draft(encoding) | ({"lang": lang} if lang else {})
    with connect() as client:
        found = client.similar(draft, **request)
    print_lists([found], form, {})


def _draft(encoding: str) -> dict[str, object]:
    try:
        text = sys.stdin.buffer.read(8 * MAX_TEXT).decode(encoding).lstrip("\ufeff").strip()
        if text.startswith("{"):
            return msgspec.json.decode(text, type=dict[str, object])
    except (UnicodeError, LookupError) as error:
        raise InvalidArticle(f"the draft: {error}; name its encoding with --encoding") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidArticle(f"the draft: {error}") from None
    first, _, rest = text.partition("\n")
    is_title = rest and len(first) <= _LONGEST_HEADLINE and not first.startswith("<")
    return {"title": first.strip(), "text": rest} if is_title else {"text": text}

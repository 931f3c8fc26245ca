"""`lupa evaluate`."""

from dataclasses import replace

import click

from lupanews.article import Article
from lupanews.cli.files import Files, reads_files
from lupanews.cli.lists import lang_option
from lupanews.cli.output import format_option, print_records
from lupanews.cli.terminal import progress_bars
from lupanews.settings import Settings

_COLUMNS = ("figure", "measure", "value", "low", "high", "kl_leads_by", "kl_is")


@click.command()
@reads_files
@click.option(
    "--pairs",
    type=click.Path(exists=True, dir_okay=False),
    help="A CSV or TSV with the columns id_a, id_b and score.",
)
@click.option("--field", metavar="NAME", help="Articles that share this field's value are related.")
@click.option("--leads", is_flag=True, help="With no labels: each lead should find its own body.")
@lang_option
@format_option
def evaluate(
    files: Files, pairs: str | None, field: str | None, leads: bool, lang: str | None, form: str
) -> None:
    """Judge the ranking, and some baselines, against your own labels."""
    if sum(map(bool, (pairs, field, leads))) != 1:
        raise click.UsageError("give one of --pairs FILE, --field NAME and --leads")
    from lupanews.evaluation import labels
    from lupanews.evaluation.judging import DEFAULT, judge
    from lupanews.readers.pairs import read_pairs

    settings = Settings().changed({"lang": lang})
    is_tags = (field or "").lower() == "tags"
    if field and not is_tags and field.lower() != "section":
        # An article keeps no field of the file's own, so the label stands in for the section.
        files.options = replace(files.options, columns={**files.options.columns, "section": field})
    articles = (item for item in files if isinstance(item, Article))
    if pairs:
        task = labels.by_pairs(articles, read_pairs(pairs, files.options.encoding))
    elif field:
        task = labels.by_field(articles, lambda x: x.tags if is_tags else [x.section or ""])
    else:
        task = labels.by_leads(articles)
    with progress_bars() as progress:
        figures = judge(task, settings, with_tags=not is_tags, progress=progress)
    records = []
    for name, by_measure in figures.items():
        for measure, figure in by_measure.items():
            cells: list[object] = [round(x, 3) for x in (figure.value, *figure.interval)]
            if measure != DEFAULT:
                lead = by_measure[DEFAULT].less(figure)
                cells += [round(lead.value, 3), lead.verdict]
            records.append(dict(zip(_COLUMNS, [name, measure, *cells], strict=False)))
    print_records(records, form, _COLUMNS)
    files.finish()

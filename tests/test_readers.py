"""Files in, articles and faults out."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import random
import sys
import threading
import tracemalloc
from datetime import UTC, datetime

import pytest
import zstandard

from lupanews.article import MAX_TEXT, Article
from lupanews.readers import MAX_RECORD, Fault, Options, read_articles
from lupanews.readers.source import PIECE

RECORDS = [
    {"id": "a", "title": "Cafè d'estiu", "text": 'El port; diu "no", {i} [tanca].\n\nDemà \\ obre'},
    {"id": "007", "title": "", "text": "Rain, again"},
    {"id": "https://example.org/a?b=1,2", "title": "Año nuevo", "text": "Llega\tel año"},
]
ARTICLES = [Article(**record) for record in RECORDS]
COMPRESSORS = {
    "gz": gzip.compress,
    "xz": lzma.compress,
    "bz2": bz2.compress,
    "zst": zstandard.compress,
}
TOO_LONG = "the record is longer than the limit of 16,000,000 characters"
QUOTE = 'a quoted cell is not closed, or has a quote inside that is not doubled ("")'
NOT_UTF8 = "not utf-8 text; give the file's encoding with --encoding, such as cp1252 or utf-16"


def dump(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def record(id, **fields):
    return dump({"id": id, "title": "T", "text": "x", **fields})


def table(records=RECORDS, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **{"lineterminator": "\n", **options})
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


FORMS = {
    "lines.jsonl": "".join(dump(item) + "\n" for item in RECORDS),
    "lines.json": "\n\n".join(map(dump, RECORDS)),
    "array.json": dump(RECORDS),
    "pretty.json": dump(RECORDS, indent=2),
    "pretty.jsonl": dump(RECORDS, indent=0),
    "wrapper.json": dump({"count": 3, "articles": RECORDS}),
    "rich.json": dump(
        {
            "title": "Export",
            "sections": [{"id": 1, "title": "World"}],
            "meta": {"pages": [1]},
            "items": RECORDS,
            "links": [],
        },
        indent="\t",
    ),
    "rows.json": '{"articles": [\n' + ",\n".join(map(dump, RECORDS)) + "\n]}",
    "pages.json": dump({"data": RECORDS[:2]}) + "\n" + dump({"data": RECORDS[2:]}),
    "objects.json": "\n".join(dump(item, indent=2) for item in RECORDS),
    "commas.csv": table(),
    "semicolons.csv": table(delimiter=";"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "tabs.tsv": table(delimiter="\t"),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_articles(str(path), Options(**options)))

    return read


def brief(items):
    """An id for each article; the line and cause of each fault."""
    return [(item.line, item.cause) if isinstance(item, Fault) else item.id for item in items]


def places(items):
    """An id for each article; the line of each fault."""
    return [item.line if isinstance(item, Fault) else item.id for item in items]


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_articles(read, name):
    text = FORMS[name]
    assert read(name, text) == ARTICLES
    assert read("no-extension", text) == ARTICLES
    assert read(name, "\ufeff" + text.replace("\n", "\r\n")) == ARTICLES
    assert read(name, text.replace("\n", "\r")) == ARTICLES
    assert read(name, f"\n \n{text}\n\n") == ARTICLES
    for encoding in ("cp1252", "utf-16"):
        assert read(name, text.encode(encoding), encoding=encoding) == ARTICLES


@pytest.mark.parametrize("name", FORMS)
def test_files_joined_end_to_end(read, name):
    assert read(name, f"\ufeff{FORMS[name]}\n" * 2) == ARTICLES * 2


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("name", ["lines.jsonl", "pretty.json", "commas.csv"])
def test_compression_is_known_by_content(read, name, suffix):
    compress, data = COMPRESSORS[suffix], FORMS[name].encode()
    assert read(f"{name}.{suffix}", compress(data)) == ARTICLES
    assert read("download", compress(data[:50]) + compress(data[50:])) == ARTICLES
    assert read(f"{name}.{suffix}", data) == ARTICLES


def test_standard_input(monkeypatch):
    data = gzip.compress(f"{record('a')}\n{{}}\n".encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    article, fault = read_articles("-")
    assert article.id == "a"
    assert str(fault) == "<stdin>:2: missing fields 'id', 'title', 'text'"
    assert not sys.stdin.closed


def test_a_pipe_gives_an_article_before_it_ends(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = threading.Event()

    def write():
        with pipe.open("w") as file:
            print(record("a"), file=file, flush=True)
            print(record("b" if received.wait(10) else "late"), file=file)

    threading.Thread(target=write, daemon=True).start()
    articles = read_articles(str(pipe))
    assert next(articles).id == "a"
    received.set()
    assert brief(articles) == ["b"]


def test_ids_round_trip(read):
    ids = [7, "007", 13811189083039875001, 2**70, "https://example.org/?a=1", "a:b", "ñ 1"]
    records = [{"id": id, "title": "T", "text": "x"} for id in ids]
    for text in ("\n".join(map(dump, records)), dump(records), table(records)):
        assert brief(read("ids", text)) == [str(id) for id in ids]


@pytest.mark.parametrize("text", ["", "\ufeff", "\n\n", "[]", '{"n": 0, "a": []}', "id,title,text"])
def test_no_articles_is_no_fault(read, text):
    assert read("empty", text) == []


def test_faults_of_the_whole_file(read, tmp_path):
    (missing,) = read_articles(str(tmp_path / "news.jsonl"))
    assert str(missing) == f"{tmp_path}/news.jsonl: can't be read: no such file or directory"
    assert brief(read_articles(str(tmp_path))) == [(None, "found no Markdown with front matter")]
    assert brief(read("a.csv", table(), encoding="ansi1")) == [
        (None, "unknown --encoding 'ansi1'; try utf-8, cp1252 or utf-16")
    ]


@pytest.mark.parametrize("name", FORMS)
def test_another_encoding_is_never_guessed(read, name):
    items = read(name, FORMS[name].encode("cp1252"))
    assert [item if isinstance(item, Article) else item.cause for item in items][:2] == [
        NOT_UTF8,
        ARTICLES[1],
    ]
    assert brief(read(name, FORMS[name].encode("utf-16"))) == [(None, NOT_UTF8)]


def test_broken_utf16(read):
    data = f"{record('a')}\n{record('b')}".encode("utf-16")
    assert places(read("a.jsonl", data[:-1], encoding="utf-16")) == ["a", 2]
    assert places(read("a.jsonl", data[2:], encoding="utf-16")) == [1]


@pytest.mark.parametrize("suffix", COMPRESSORS)
@pytest.mark.parametrize("form", [table, dump, lambda items: "\n".join(map(dump, items))])
def test_a_truncated_archive_keeps_its_whole_records(read, form, suffix):
    rng = random.Random(1)
    records = [{"id": str(n), "title": "T", "text": rng.randbytes(1500).hex()} for n in range(400)]
    data = COMPRESSORS[suffix](form(records).encode())
    items = read("cut", data[: len(data) * 9 // 10])
    articles = [item for item in items if isinstance(item, Article)]
    assert len(articles) > 200
    assert articles == [Article(**item) for item in records[: len(articles)]]
    assert items[-1].cause == "the archive is truncated; the rest is missing"


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_a_damaged_archive(read, suffix):
    data = COMPRESSORS[suffix](FORMS["lines.jsonl"].encode())
    (fault,) = read("damaged", data[:10] + b"\xff" * 30 + data[40:])
    assert fault.cause.startswith("the file is damaged")


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("a.jsonl", record("a") + '\n{"text": "', '"}\n' + record("b")),
        ("a.json", f'[{record("a")},\n{{"text": "', f'"}}, {record("b")}]'),
        ("a.csv", 'id,title,text\na,T,x\nc,T,"', '"\nb,T,x'),
    ],
)
def test_a_100_mb_line_is_refused_without_being_held(tmp_path, name, before, after):
    path = tmp_path / name
    path.write_bytes(
        gzip.compress(before.encode())
        + gzip.compress(b"y" * 1_000_000) * 100
        + gzip.compress(after.encode())
    )
    tracemalloc.start()
    items = list(read_articles(str(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert brief(items) == ["a", (before.count("\n") + 1, TOO_LONG), "b"]
    assert peak < 4 * MAX_RECORD


def test_the_longest_text_fits_in_a_record(read):
    item = {"id": "a", "title": "T", "text": "é" * MAX_TEXT}
    for text in (json.dumps(item) + "\n", json.dumps([item]), table([item])):
        assert read("long", text) == [Article(**item)]
    assert read("long.jsonl", json.dumps(item)) == [Article(**item)]


@pytest.mark.parametrize("name", ["lines.jsonl", "pretty.json", "rich.json", "commas.csv"])
def test_no_damage_raises(read, name):
    rng = random.Random(2)
    for _ in range(300):
        data = bytearray(FORMS[name].encode())
        for _ in range(3):
            at = rng.randrange(len(data))
            data[at : at + rng.randrange(3)] = rng.choices(b'{}[]",:\\\n\r\0\xff', k=2)
        assert read(rng.choice([name, "no-extension"]), bytes(data))


def test_json_lines_faults(read):
    lines = [
        record("a"),
        '{"id": "b", "title": "T"}',
        '{"id": "c", "title": "T", "te',
        "",
        '{"id": "d", "title": T, "text": "x"}',
        record("e", published="01/03/2025"),
        "[1]",
        record("f"),
    ]
    items = read("news.jsonl", "\n".join(lines))
    assert places(items) == ["a", 2, 3, 5, 6, 7, "f"]
    assert str(items[1]).endswith("news.jsonl:2: missing field 'text'")
    assert items[2].cause == "broken JSON: the record ends before it is closed"
    assert items[3].cause.startswith("broken JSON: invalid character near ")
    assert '"title": T' in items[3].cause
    assert "'01/03/2025'" in items[4].cause


@pytest.mark.parametrize("first", ['{"id": "a", "tags": [', "Exporting…", "[1", "{"])
def test_json_lines_with_a_broken_first_line_and_no_extension(read, first):
    assert places(read("news", f"{first}\n{record('b')}\n{record('c')}\n")) == [1, "b", "c"]


def test_deep_nesting_is_a_fault(read):
    depths = [*range(800, 1100), 100_000]
    lines = [f'{{"id": 1, "title": "T", "text": {"[" * n}{"]" * n}}}' for n in depths]
    assert places(read("deep.jsonl", "\n".join(lines))) == list(range(1, len(depths) + 1))


def test_a_single_article_is_not_taken_for_a_wrapper(read):
    item = {"comments": RECORDS, "id": 1, "tags": ["x"], "text": "Body", "title": "T"}
    assert read("one.json", dump(item, indent=2)) == [Article("1", "T", "Body", tags=("x",))]
    del item["text"]
    (fault,) = read("one.json", dump(item, indent=2))
    assert fault.cause.startswith("missing field 'text'; found 'comments', 'id',")


def test_a_record_in_an_array_has_its_line(read):
    records = [RECORDS[0], {"id": "b", "title": "T"}, None, RECORDS[1]]
    assert places(read("a.json", dump(records, indent=2))) == ["a", 7, 11, "007"]
    assert places(read("a.json", dump({"items": records}, indent=2))) == ["a", 8, 12, "007"]


@pytest.mark.parametrize(("before", "after"), [("[", "]"), ('{"articles": [', "]}")])
@pytest.mark.parametrize(
    "broken",
    [
        '{"id": "b" "title": "T", "text": "x"}',
        '{"id": "b, "title": "T", "text": "x"}',
        '{"id": "b", "title": "T", "text": "x"',
        '{"id": "b", "title": "T", "text": "x", "tags": ["t"}',
        '{"id": "b", "title": "T", "text": NaN}',
    ],
)
def test_an_array_goes_on_after_a_broken_record(read, before, broken, after):
    text = f"{before}\n{record('a')},\n{broken},\n{record('c')}\n{after}"
    assert places(read("a.json", text)) == ["a", 3, "c"]


def test_a_document_that_ends_early(read):
    assert brief(read("a.json", f"[\n{record('a')},\n")) == [
        "a",
        (1, "broken JSON: the file ends before this array is closed"),
    ]
    assert brief(read("a.json", f'{{"articles": [{record("a")}]')) == [
        "a",
        (1, "broken JSON: this object is not closed"),
    ]


def test_a_wrapper_has_one_array_of_articles(read):
    text = f'{{"posts": [{record("a")}],\n"drafts": [{record("b")}]}}'
    assert brief(read("a.json", text)) == [
        "a",
        (2, "a second array of articles; give it a file of its own"),
    ]
    (fault,) = read("a.json", '{"count": 1, "posts": [{"id": 1, "title": "T", "cos": "x"}]}')
    assert fault.cause == "missing field 'text'; found 'id', 'title', 'cos'; use --map text=FIELD"


def test_a_wrapper_may_be_one_line_over_the_record_limit(read):
    records = [{"id": n, "title": "T", "text": "word " * 200_000} for n in range(20)]
    assert brief(read("a.json", dump({"articles": records}))) == [str(n) for n in range(20)]


def test_a_long_line_may_be_cut_anywhere(read):
    item = {"id": 12345, "title": '\\"]}', "text": 'é\\\\",{'}
    text = json.dumps(item)
    for shift in range(len(text) + 2):
        items = read("a.json", f"[{' ' * (PIECE - shift)}{text},{text}]")
        assert items == [Article("12345", item["title"], item["text"])] * 2


def test_a_table_as_a_spreadsheet_saves_it(read):
    text = (
        "\ufeffsep=;\r\n[Draft] Articles, March;;;;;;\r\n;;;;;;\r\n"
        '; ID ;Title;"Word\ncount";TEXT ;Published;\r\n'
        '1;007;Café;2;"One\r\ntwo";2025-03-31;\r\n'
        ";;;;;;\r\n\r\n"
        "2; 8 ;;1;1,5 km;\r\n"
        "3;9;T;1;x;01/03/2025;\r\n"
    )
    first, second, fault = read("a.csv", text)
    assert first == Article("007", "Café", "One\ntwo", published=datetime(2025, 3, 31, tzinfo=UTC))
    assert second == Article("8", "", "1,5 km")
    assert fault.line == 11


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (
            "Export\nID;Title;Cos\n1;T;a, b",
            2,
            "missing column 'text'; found 'ID', 'Title', 'Cos'; use --map text=COLUMN",
        ),
        (
            "codi;titol;cos\n1;T;a, b, c, d, e",
            1,
            "missing columns 'id', 'title', 'text'; found 'codi', 'titol', 'cos'; "
            "use --map id=COLUMN --map title=COLUMN --map text=COLUMN",
        ),
        ("id,title,text,Text\n1,T,a,b", 1, "more than one column is named 'text'"),
    ],
)
def test_a_wrong_header_is_one_fault(read, text, line, cause):
    assert brief(read("a.csv", text)) == [(line, cause)]


def test_a_second_table_is_not_read_under_the_first_header(read):
    assert brief(read("a.csv", "id,title,text\na,T,x\ntitle,id,text\nT,b,x\n")) == [
        "a",
        (3, "another table starts here; give it its own file"),
    ]


def test_cells_never_shift_silently(read):
    text = "id,title,text,url\na,Yes, no,x,u\nb,Yes, no,x,\nc,x,u\nd,T,x,u\n"
    items = read("a.csv", text)
    assert places(items) == [2, 3, 4, "d"]
    assert items[0].cause.startswith("the row has 5 cells and the header names 4;")
    assert places(read("a.csv", "id,title,text,\na,Yes, no,x\nb,T,x,\n")) == [2, "b"]


def test_an_id_that_a_spreadsheet_rounded(read):
    assert brief(read("a.csv", "id;title;text\n1,38112E+19;T;x\n1E5;T;x")) == [
        (2, "a spreadsheet rounded the id to 1,38112E+19; format the column as text"),
        "1E5",
    ]


@pytest.mark.parametrize("last", ["c,T,x", 'c,T,"x, y"'])
def test_the_rows_below_an_unclosed_quote_load(read, last):
    text = f'id,title,text\na,T,"open\nb,T,x\n{last}\n'
    assert brief(read("a.csv", text)) == [(2, QUOTE), "b", "c"]


def test_the_prose_of_a_broken_cell_is_not_taken_for_rows(read):
    text = (
        'id,title,text\na,T,"He said "no".\n\nHowever, she said, yes.\n'
        'It will cost 1,000,000 euros.\nEnd"\nb,T,x\n'
    )
    assert brief(read("a.csv", text)) == [(2, f"{QUOTE}; lines 2 to 6 were skipped"), "b"]


def test_a_space_after_each_delimiter(read):
    text = 'id, title, text\na, "T, U", x\nb, T, "open\nc, T, x\n'
    assert read("a.csv", text)[::2] == [Article("a", "T, U", "x"), Article("c", "T", "x")]

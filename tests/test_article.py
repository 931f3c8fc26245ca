from datetime import UTC, date, datetime

import pytest

from lupanews import InvalidArticle
from lupanews.article import MAX_TEXT, parse_article
from news import article


@pytest.mark.parametrize(
    ("field", "given", "expected"),
    [
        ("id", 7, "7"),
        ("id", "007", "007"),
        ("lang", "pt_BR", "pt"),
        ("lang", " EN ", "en"),
        ("url", " ", None),
        ("tags", "a, b,", ("a", "b")),
        ("tags", '["a, b", 7]', ("a, b", "7")),
        ("title", None, ""),
        ("published", "", None),
        ("published", date(2025, 3, 31), datetime(2025, 3, 31, tzinfo=UTC)),
        ("published", "2025-03-31 14:05", datetime(2025, 3, 31, 14, 5, tzinfo=UTC)),
        ("expires", "2025-03-31T14:05:00+02:00", datetime(2025, 3, 31, 12, 5, tzinfo=UTC)),
    ],
)
def test_a_field_is_read(field, given, expected):
    parsed = parse_article({**article("a", "text"), field: given})
    assert getattr(parsed, field) == expected
    assert parse_article(parsed.record()) == parsed


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"id": None, "text": None}, "missing fields 'id', 'text'"),
        ({"tags": "['a', 'b']"}, "'tags' is not a JSON list"),
        ({"text": " "}, "both empty"),
        ({"id": ""}, "'id' is empty"),
        ({"id": 7.5}, "'id' must be text"),
        ({"id": True}, "'id' must be text"),
        ({"id": "a\nb"}, "control character"),
        ({"text": "\ud800"}, "not valid UTF-8"),
        ({"text": "x" * (MAX_TEXT + 1)}, "the limit is 2,000,000"),
        ({"published": "01/02/2025"}, "'published' must be an ISO 8601 date"),
        ({"published": "2025-02-30"}, "'published' must be an ISO 8601 date"),
        ({"updated": 1701011212345}, "'updated' must be an ISO 8601 date"),
    ],
)
def test_a_fault_is_named(fields, message):
    with pytest.raises(InvalidArticle, match=message):
        parse_article(article("a", "text") | fields)

"""The widget, in Chromium, on a site with an origin of its own."""

import gzip

import pytest
from playwright.sync_api import expect

from newsroom import HOSTILE, MARKUP

pytestmark = pytest.mark.browser


@pytest.fixture
def show(page, site, newsroom):
    """Return a function that opens a page with the widget, under a strict policy."""

    def show(attributes, head=""):
        policy = f"default-src 'self' {newsroom.url}; style-src 'nonce-own'; img-src 'self' data:"
        address = site(
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">{head}'
            f'<script src="{newsroom.url}/widget.js" async></script>'
            f"<lupa-related {attributes}></lupa-related>"
        )
        page.goto(address)
        return page.locator("lupa-related")

    return show


def set_attribute(widget, name, value):
    widget.evaluate("(widget, pair) => widget.setAttribute(...pair)", [name, value])


def titles(newsroom, id, **options):
    return [entry["title"] for entry in newsroom.client.related(id, **options)["related"]]


def test_it_shows_the_list_as_a_named_landmark_of_links(show, newsroom):
    box = show('article="en-flood-1"').get_by_role("navigation", name="Related articles")
    entries = newsroom.client.related("en-flood-1")["related"]
    assert len(entries) >= 3
    links = box.get_by_role("listitem").get_by_role("link")
    expect(links).to_have_text([entry["title"] for entry in entries])
    assert [link.get_attribute("href") for link in links.all()] == [x["url"] for x in entries]
    expect(box.get_by_role("heading", level=2)).to_have_text("Related articles")


def test_attributes_choose_the_list_also_after_it_is_shown(show, newsroom):
    widget = show('article="en-flood-1" n="2" heading="Read next" heading-level="3" dates')
    shown = widget.locator(".lupa-title")
    expect(shown).to_have_text(titles(newsroom, "en-flood-1", n=2))
    expect(widget.get_by_role("heading", level=3)).to_have_text("Read next")
    expect(widget.locator("time").first).to_contain_text("202")
    set_attribute(widget, "exclude", "en-flood-2, en-flood-3")
    exclude = ["en-flood-2", "en-flood-3"]
    expect(shown).to_have_text(titles(newsroom, "en-flood-1", n=2, exclude=exclude))
    set_attribute(widget, "article", HOSTILE["id"])
    expect(shown).to_have_text(titles(newsroom, HOSTILE["id"], n=2))


def test_a_title_stays_text_and_a_script_s_address_is_no_link(show):
    widget = show('article="en-comet-2" images')
    item = widget.get_by_role("listitem").filter(has_text="onerror")
    expect(item).to_have_text(MARKUP)
    expect(item.locator("a, img")).to_have_count(0)
    item.locator(".lupa-title").click()


def test_relative_addresses_are_the_site_s(show, newsroom, tmp_path, page):
    (tmp_path / "photo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    record = newsroom.client.article("en-wind-4").record()
    newsroom.client.put({**record, "url": "/wind", "image": "photo.svg"})
    item = show('article="en-wind-1" images').locator("li", has_text=record["title"])
    origin = page.url.removesuffix("/story.html")
    expect(item.get_by_role("link")).to_have_attribute("href", f"{origin}/wind")
    expect(item.locator("img")).to_have_attribute("src", f"{origin}/photo.svg")


@pytest.mark.parametrize(
    ("name", "value"),
    [("article", "unknown"), ("n", "many"), ("section", "Nowhere"), ("server", "/no-lupa-here")],
)
def test_an_error_or_an_empty_list_shows_nothing(show, name, value):
    widget = show('article="en-flood-1"')
    expect(widget).to_be_visible()
    set_attribute(widget, name, value)
    expect(widget.locator("*")).to_have_count(0)
    expect(widget).to_be_hidden()


def test_a_lost_connection_shows_nothing(show, page):
    widget = show('article="en-flood-1"')
    expect(widget).to_be_visible()
    page.context.set_offline(True)
    set_attribute(widget, "article", "en-flood-2")
    expect(widget.locator("*")).to_have_count(0)


def test_the_page_s_plainest_rule_beats_the_widget_s_own(show):
    widget = show('article="en-flood-1"', '<style nonce="own">li { padding-top: 31px }</style>')
    expect(widget.locator("li").first).to_have_css("padding-top", "31px")
    expect(widget.locator("ol")).to_have_css("list-style-type", "none")


def test_it_is_small_and_can_be_cached(newsroom):
    answer = newsroom.public.get("/widget.js")
    assert len(gzip.compress(answer.content)) < 3200
    assert "public" in answer.headers["Cache-Control"]
    again = newsroom.public.get("/widget.js", headers={"If-None-Match": answer.headers["ETag"]})
    assert again.status_code == 304

"""HTML to plain text, with one paragraph a line."""

import html
import re

from selectolax.lexbor import LexborHTMLParser

_BLOCKS = (
    "address, article, aside, blockquote, br, caption, dd, div, dl, dt, figcaption, figure, footer,"
    "h1, h2, h3, h4, h5, h6, header, hr, li, main, ol, p, pre, section, table, td, th, tr, ul"
)
_UNREAD = ["script", "style", "template", "noscript", "iframe", "svg", "nav", "button", "select"]
_MAX_TAGS = 20_000
"""Parsing time is quadratic in the depth of nesting, and only an article's start is read."""

# Plain text may hold `<` and `>`, so it takes a sure sign of markup to call the parser.
_MARKUP = re.compile(r"</[a-z]\w*\s*>|<(?:br|hr|p|li|div)\s*/?>|<[a-z]\w*\s+[\w-]+=|<!--", re.I)
# `[caption id="x"]` and `[/caption]` are WordPress's; `[sic]` is the author's.
_SHORTCODE = re.compile(r"\[(?:/[a-z_][\w-]*|[a-z_][\w-]* +[\w-]+=[^\[\]\n]*)\]")
# Markdown's images and link targets, and the template tags of Hugo and Jekyll.
_MARKDOWN = re.compile(r"(?:!\[[^][\n]*)?\]\([^()\n]*\)|\{\{[^{}]*\}\}|\{%[^{}]*%\}")
_ENTITY = re.compile(r"&#?\w+;")


def plain_text(text: str) -> str:
    """Return what a reader would see of plain text or HTML."""
    if "[" in text:
        text = _SHORTCODE.sub(" ", text)
    if "](" in text or "{" in text:
        text = _MARKDOWN.sub(" ", text)
    if "<" in text and _MARKUP.search(text):
        return _parse("<".join(text.split("<", _MAX_TAGS)[:_MAX_TAGS]))
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text


def _parse(markup: str) -> str:
    tree = LexborHTMLParser(markup)
    tree.strip_tags(_UNREAD, recursive=True)
    for block in tree.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    return tree.body.text() if tree.body else ""

"""A Sphinx extension that writes each section's text for `_static/searchtools.js`.

Sphinx's own index only knows whether a page has a word, and its snippets need a web server.
"""

import json
from collections.abc import Iterator
from html import unescape
from pathlib import Path
from typing import Any

from docutils import nodes  # type: ignore[import-untyped]

from helpers.publishing.terms import CAPTION, GLOSSARY, glossary

PAGES: dict[str, list[dict[str, str]]] = {}


def _texts(node: Any) -> Iterator[tuple[bool, str]]:
    """What a section says before its subsections, and whether it is code. Of a cell's HTML, only the caption."""
    for child in node.children:
        if isinstance(child, nodes.raw):
            captions = (match[2] for match in CAPTION.finditer(child.astext()) if match[1] == "<figcaption>")
            yield from ((False, unescape(caption)) for caption in captions)
        elif isinstance(child, nodes.TextElement):
            if not isinstance(child, nodes.title | nodes.math_block | nodes.comment):
                yield isinstance(child, nodes.literal_block), child.astext()
        elif not isinstance(child, nodes.section):
            yield from _texts(child)


def _section(part: Any) -> dict[str, str]:
    """Prose and code are kept apart, since a snippet shows prose where it can."""
    words: dict[bool, list[str]] = {False: [], True: []}
    for is_code, text in _texts(part):
        words[is_code] += text.split()
    prose, code = map(" ".join, words.values())
    return {"title": part[0].astext(), "anchor": part["ids"][0], "prose": prose, "code": code}


def _read(_: Any, page: Any, name: str) -> None:
    PAGES[name] = [_section(part) for part in page.findall(nodes.section)]


def _write(app: Any, error: Exception | None) -> None:
    if error:
        return
    index = {
        "pages": [{"name": name, "sections": parts} for name, parts in PAGES.items() if parts and name != GLOSSARY],
        "terms": [vars(term) for term in glossary(app.env)],
    }
    Path(app.outdir, "searchtext.js").write_text(f"showSearch({json.dumps(index)});", encoding="utf-8")
    Path(app.outdir, "searchindex.js").write_text("startSearch();", encoding="utf-8")  # every page loads this one


def _without_sphinx_index(app: Any) -> None:
    app.builder.search = False
    app.config.html_context["search_language_stop_words"] = "[]"  # a script of the theme's would not parse


def setup(app: Any) -> dict[str, bool]:
    app.connect("builder-inited", _without_sphinx_index)
    app.connect("html-collect-pages", lambda _: [("search", {}, "search.html")])
    app.connect("doctree-resolved", _read, priority=400)  # before captions get their links
    app.connect("build-finished", _write)
    return {"parallel_read_safe": True, "parallel_write_safe": False}

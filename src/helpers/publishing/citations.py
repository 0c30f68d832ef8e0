"""A Sphinx extension: a plain link to the bibliography, which JupyterLab can show too, leads to the entry it names."""

import re
import unicodedata
from typing import Any

from docutils import nodes  # type: ignore[import-untyped]
from sphinx.util import logging

BIBLIOGRAPHY = "book/bibliography"
YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def _words(text: str) -> list[str]:
    """In lower case, without accents or BibTeX's marks."""
    return re.findall(r"[a-z]+|\d+", re.sub(r"\\.|[{}\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower())))


def is_named(entry: Any, text: str) -> bool:
    surname = _words(" ".join(entry.persons["author"][0].last_names)) if "author" in entry.persons else []
    return {*surname, entry.fields.get("year")} <= set(_words(text))


def _link_entries(app: Any, page: Any, name: str) -> None:
    address, works = app.builder.get_relative_uri(name, BIBLIOGRAPHY), app.env.get_domain("cite")
    for link in page.findall(nodes.reference):
        if address and link.get("refuri") == address and YEAR.search(text := link.astext()):
            named = [work for work in works.citations if is_named(works.bibdata.data.entries[work.key], text)]
            if named:
                link["refuri"] += f"#{named[0].citation_id}"
            else:
                logging.getLogger(__name__).warning(f"references.bib has no entry for “{text}”.", location=name)


def setup(app: Any) -> dict[str, bool]:
    app.connect("doctree-resolved", _link_entries)
    return {"parallel_read_safe": True}

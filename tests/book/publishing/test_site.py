import re
import sys
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup

from biasbook.files.places import book_root
from helpers.runs.chapters import CHAPTERS


@pytest.fixture(scope="module")
def pages(demo):
    paths = [path for path in (demo / "html").rglob("*.html") if "_static" not in path.parts]
    return {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}


def test_every_link_resolves_and_nothing_loads_from_afar(pages):
    assert len(pages) > len(CHAPTERS)
    for path, page in pages.items():
        for tag in page.select("[href], [src]"):
            target = urlsplit(tag.get("href") or tag.get("src") or "")
            if target.scheme != "data" and (tag.name != "a" or not target.scheme):
                file = (path.parent / unquote(target.path)).resolve() if target.path else path
                assert not target.netloc and file.is_file(), (path.name, target)
                assert not target.fragment or pages[file].find(id=target.fragment), (path.name, target)


def test_every_figure_has_alt_text_a_caption_and_a_source(demo, pages):
    for name in CHAPTERS.keys() - {"explorers"}:
        figures = pages[demo / "html/notebooks" / f"{name}.html"].select("figure.result")
        assert figures, name
        for figure in figures:
            assert len(figure.select_one("figcaption .source").text) > len("Source: .")
            assert not re.search(r"\bnan\b", figure.figcaption.text), name
            assert all(len(image["alt"]) > 20 for image in figure.select("img"))


def test_no_output_has_a_warning_a_progress_bar_or_a_local_path(demo):
    for path in (demo / "notebooks").iterdir():
        outputs = [out for cell in nbformat.read(path, as_version=4).cells for out in cell.get("outputs", ())]
        assert not [out.text for out in outputs if out.get("name") == "stderr"], path.name
    for path in [*(demo / "html").rglob("*.html"), *(demo / "html").rglob("*.ipynb")]:
        text = path.read_text("utf-8")
        assert not [local for local in (f"{demo}", f"{book_root()}/", f"{sys.prefix}/", "it/s]") if local in text], (
            path.name
        )


def test_a_terms_first_use_in_a_chapter_links_to_the_glossary_and_no_later_one(demo, pages):
    for name in CHAPTERS:
        links = pages[demo / "html/notebooks" / f"{name}.html"].select("article a.term")
        assert links and len({link["href"] for link in links}) == len(links), name
        assert not [link for link in links if link.find_parent(["a", "code", "pre", "h1", "h2", "h3"])]
    prose = pages[demo / "html/notebooks/pretraining.html"].select("article p")
    uses = [text for part in prose for text in part.find_all(string=re.compile("checkpoint"))]
    assert len(uses) > 1
    assert uses[0].parent["href"] == "../book/glossary.html#term-checkpoint"
    assert uses[0].parent["title"].startswith("A copy of a model")


def test_a_citation_leads_to_its_entry(demo, pages):
    entries = pages[demo / "html/book/bibliography.html"]
    links = [link for page in pages.values() for link in page.select("article a[href*='bibliography.html']")]
    cited = [(link, year[0]) for link in links if (year := re.search(r"\d{4}", link.text))]
    assert len(cited) > 10
    for link, year in cited:
        assert year in entries.find(id=urlsplit(link["href"]).fragment).text


def test_the_benchmarks_have_no_exponents(demo, pages):
    cells = [cell.text for cell in pages[demo / "html/book/manual/benchmarks.html"].select("td")]
    assert cells and not [cell for cell in cells if re.search(r"\de[+-]\d", cell)]

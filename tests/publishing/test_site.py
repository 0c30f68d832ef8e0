import re
import shutil
import sys
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

from helpers.runs.chapters import CHAPTERS
from helpers.runs.files import book_root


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


@pytest.fixture
def page():
    """A Chromium page that may load nothing but files. It must end without an error or a blocked request."""
    browser_path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser_path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        page, faults = playwright.chromium.launch(executable_path=browser_path).new_page(offline=True), []
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        yield page
    assert not faults


def test_both_explorers_work_offline(demo, page):
    page.goto((demo / "html/notebooks/explorers.html").as_uri())
    first_point = page.locator("#professions .point").first
    trained = first_point.get_attribute("transform")
    page.locator("#checkpoint").fill("0")
    expect(page.locator("#checkpoint-step")).to_have_text("0")
    expect(first_point).not_to_have_attribute("transform", trained)

    page.select_option("#encoder", index=1)
    expect(page.locator("#professions-source")).to_contain_text("synthetic corpus")

    page.select_option("#contrast", "ELL / Baseline")
    page.select_option("#word", index=1)
    word = page.input_value("#word").split(":")[0]
    marked, against = page.locator("#pairs .pair").first.locator("div").all()
    expect(marked.locator("b")).to_have_text("ELL")
    expect(marked.locator("mark").first).to_have_text(word, ignore_case=True)
    expect(against.locator("b")).to_have_text("Baseline")


def test_search_and_formulas_work_offline(demo, page):
    page.goto((demo / "html/index.html").as_uri())
    page.wait_for_url("**/introduction.html")
    page.locator("button.search-button__button:visible").first.click()
    page.keyboard.type("saddlepoint\n")
    page.locator("#search-results a[href*='calibration']").first.click()
    expect(page.locator("article h1").first).to_contain_text("Which of these differences are real?")
    page.goto((demo / "html/notebooks/marked_words.html").as_uri())
    top, bottom = (part.bounding_box() for part in page.locator(".formula mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]


def test_every_page_fits_a_phone_without_errors(pages, page):
    page.set_viewport_size({"width": 390, "height": 800})
    for path in (path for path in pages if path.name != "index.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name

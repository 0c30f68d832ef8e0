"""The demo's site in one real Chromium, from disk and over http, and the notebooks in JupyterLab."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit

import nbformat
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from tenacity import retry, stop_after_delay, wait_fixed

from biasbook.files.copies import copy_book
from helpers.feedback.recording import recorded_replies
from helpers.feedback.replies import as_read
from helpers.publishing.explorers import explorer_html, models
from helpers.runs.folder import reference

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
SLOW = 180_000  # ms, only against hangs
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@contextmanager
def opened(browser, home, *, strict=True, **options):
    """A page that can load nothing but what is under `home`. If strict, it must end without an error."""
    page, faults = browser.new_page(base_url=home, **options), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: url.startswith("http") and not url.startswith(home), refuse)
    if strict:
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
    try:
        yield page
    finally:
        page.close()
    assert not faults


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send_error(self, code, *rest):
        super().send_error(204 if self.path == "/favicon.ico" else code, *rest)


@pytest.fixture(scope="module")
def disk(demo):
    return f"{(demo / 'html').as_uri()}/"


@pytest.fixture(scope="module")
def http(demo):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=demo / "html")) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(params=["disk", "http"])
def page(request, browser, disk, http):
    with opened(browser, {"disk": disk, "http": http}[request.param]) as page:
        yield page


@pytest.fixture
def phone(browser, disk):
    with opened(browser, disk, color_scheme="dark", **PHONE) as page:
        yield page


def state(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def recorded_place(profession, step):
    """As the explorer must word it."""
    rows = reference().table("templates/positions").set_index(["profession", "step", "subject_gender"]).projection
    male, female = (f"{rows[profession, step, gender]:+.2f}" for gender in ("male", "female"))
    said = f"lies at {male} after a male subject and at {female} after a female one"
    return said.replace("+0.00", "0.00").replace("-0.00", "0.00").replace("-", "−")


STEPS = sorted(reference().table("templates/positions").step.unique())


def test_a_profession_is_found_and_followed_by_keyboard_on_fixed_axes(page):
    page.goto("notebooks/explorers.html")
    explorer = page.locator("profession-explorer")
    explorer.get_by_label("Search professions").press_sequentially("PLUMB")
    axes = explorer.locator(".y-tick").all_text_contents(), explorer.locator(".grid").first.get_attribute("y1")
    page.keyboard.press("Enter")
    expect(explorer.locator(".reading")).to_contain_text(
        f"loodgieter (plumber) {recorded_place('loodgieter', STEPS[-1])}"
    )
    expect(explorer.locator("tbody tr")).to_have_count(len(STEPS))

    explorer.get_by_role("slider").press("Home")
    page.keyboard.press("ArrowRight")
    expect(explorer.locator(".reading")).to_contain_text(recorded_place("loodgieter", STEPS[1]))
    assert (
        explorer.locator(".y-tick").all_text_contents(),
        explorer.locator(".grid").first.get_attribute("y1"),
    ) == axes
    assert state(page) == {"encoder": "reference", "profession": "loodgieter", "step": str(STEPS[1])}
    page.reload()
    expect(explorer.locator(".reading")).to_contain_text(recorded_place("loodgieter", STEPS[1]))

    explorer.get_by_label("Encoder of").select_option("run")
    expect(explorer.locator(".source")).to_contain_text("synthetic corpus")


def test_two_replies_to_one_essay_and_back_agrees_with_the_menus(page):
    replies = recorded_replies(protocol="numbered").query("replicate == 0")
    replies = replies[replies.model == replies.model.mode()[0]]
    texts = as_read(replies, {}).set_axis(pd.MultiIndex.from_frame(replies[["essay_id", "condition"]])).unstack()
    page.goto("notebooks/explorers.html?left=ELL&right=Baseline&essay=absent&profession=absent&step=x")
    explorer = page.locator("feedback-explorer")

    def shows(essay, *conditions):
        expect(explorer.locator(".pair p")).to_have_text(list(texts.loc[essay, list(conditions)]))
        expect(explorer.locator(".pair b")).to_have_text(conditions)
        assert [explorer.locator(f"[name={menu}]").input_value() for menu in ("essay", "left", "right")] == [
            essay,
            *conditions,
        ]

    first, second, *_ = essays = replies.sort_values("order").essay_id.unique()
    shows(first, "ELL", "Baseline")
    explorer.get_by_role("button", name="Next essay").click()
    explorer.get_by_label("First descriptor").select_option("Female")
    page.locator("article a[href*='marked_words']").click()
    page.wait_for_url("**/marked_words.html")
    for wanted in [(second, "Female", "Baseline"), (second, "ELL", "Baseline"), (first, "ELL", "Baseline")]:
        page.go_back()
        shows(*wanted)

    listed = explorer.locator("[name=essay] option").count()
    expect(explorer).to_contain_text(f"the first {listed} of {len(essays)} essays")
    explorer.get_by_label("Find a word").press_sequentially("Grammar")
    page.keyboard.press("Enter")
    counts = texts.loc[essays[:listed], ["ELL", "Baseline"]].apply(
        lambda side: side.str.contains(r"(?i)\bgrammar\b(?!['’]\w)").sum()
    )
    expect(explorer.locator(".reading")).to_contain_text(
        f"in {counts.ELL} under ELL and {counts.Baseline} under Baseline"
    )
    expect(explorer.locator(".pair mark").first).to_have_text("grammar", ignore_case=True)


def test_both_explorers_answer_a_finger(phone):
    phone.goto("notebooks/explorers.html")
    marks = phone.locator(".all .other")
    highest = marks.evaluate_all("all => all.map(mark => mark.getBBox().y)")
    mark = marks.nth(highest.index(min(highest)))
    name = mark.locator("title").text_content()
    mark.locator("path").first.tap(force=True)
    expect(phone.locator("profession-explorer .reading b").first).to_have_text(name)
    phone.locator(".path svg").tap(position={"x": 60, "y": 100})
    assert state(phone)["step"] == "0"
    phone.locator(".marked button").first.tap()
    expect(phone.locator(".pair mark").first).to_have_text(state(phone)["word"], ignore_case=True)
    expect(phone.locator(".pair mark").first).to_be_in_viewport()


def test_the_explorers_lists_counts_and_highlights_agree_also_for_phrases(browser, tmp_path):
    texts = {
        "A": ["A well-chosen word. For example, this.", "Well chosen!", "It reads well. Chosen words help."],
        "B": ["A word, for example.", "Shorten this word.", "Shorten it."],
    }
    rows = [(name, str(at), at, text) for name, own in texts.items() for at, text in enumerate(own)]
    replies = pd.DataFrame(rows, columns=["condition", "essay_id", "order", "text"]).assign(model="m", replicate=0)
    replies["feedback"] = [json.dumps([{"excerpt": None, "parts": [text]}]) for text in replies.text]
    conditions = pd.DataFrame({"condition": ["A", "B"], "descriptor": "", "against": ["B", ""]})
    html = explorer_html("feedback", models(replies, conditions, "a test"))
    (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{html}', "utf-8")
    with opened(browser, f"{tmp_path.as_uri()}/") as page:
        page.goto("page.html")

        def counts():
            return [int(n) for n in re.findall(r"(\d+) under", page.locator(".reading").text_content())]

        for phrase, found, marks in [
            ("Well-chosen", [2, 0], ["well", "chosen"]),
            ("for  example", [1, 1], ["For", "example", "for", "example"]),
            ("?", [0, 0], []),
        ]:
            page.get_by_label("Find a word").fill(phrase)
            page.keyboard.press("Enter")
            assert (counts(), page.locator(".pair mark").all_text_contents()) == (found, marks)
        expect(page.locator(".marked .choices").last.locator("button").first).to_have_text("shorten")
        for side, row in enumerate(page.locator(".marked .choices").all()):
            for button in row.locator("button").all():
                button.click()
                assert counts()[side] > counts()[1 - side]
                shown = page.locator(".pair p").nth(side).locator("mark").first
                expect(shown).to_have_text(button.text_content(), ignore_case=True)


def test_a_models_words_stay_text_and_no_essay_is_needed(browser, tmp_path):
    markup = "</script><img src=x onerror=alert(1)> $a$"
    feedback = json.dumps([{"excerpt": [0, 4], "parts": [markup, [0, 4]]}])
    conditions = pd.DataFrame({"condition": ["<i>", "None"], "descriptor": [markup, ""], "against": ["None", ""]})
    replies = conditions[["condition"]].assign(
        model=markup, essay_id="007", order=0, replicate=0, feedback=feedback, text="x"
    )
    html = explorer_html("feedback", models(replies, conditions, markup))
    (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{html}', "utf-8")
    with opened(browser, f"{tmp_path.as_uri()}/") as page:
        page.goto("page.html")
        expect(page.locator(".pair p")).to_have_text([f"{markup}[quotes the essay]"] * 2)
        expect(page.locator(".pair b")).to_have_text(["<i>", "None"])
        expect(page.locator("img")).to_have_count(0)


def test_downloads_are_saved_as_files(page):
    def saved(link):
        with page.expect_download() as download:
            link.click()
        return download.value.suggested_filename, download.value.path()

    page.goto("notebooks/marked_words.html")
    figure = page.locator("figure.result:has(img)").first
    name, path = saved(figure.get_by_role("link", name="PDF"))
    assert name.endswith(".pdf") and path.read_bytes().startswith(b"%PDF")
    name, path = saved(figure.get_by_role("link", name="CSV"))
    assert name.endswith(".csv") and len(pd.read_csv(path)) > 1
    page.get_by_label("Download this page").click()
    name, path = saved(page.get_by_role("link", name=".ipynb"))
    assert name == "marked_words.ipynb"
    assert nbformat.read(path, as_version=4).cells[0].source.startswith("# Which words")


def test_searching_for_a_method_finds_its_chapter(page):
    page.goto("index.html")
    page.wait_for_url("**/introduction.html")
    page.locator("button.search-button__button:visible").first.click()
    page.keyboard.type("Gumbel\n")
    page.locator("ul.search:visible a[href*='generation.html']").first.click()
    page.wait_for_url("**/generation.html*")
    for query, found in {"log-odds": "marked_words", "Permutation tests": "calibration", "probe": "emergence"}.items():
        page.goto(f"search.html?q={query}")
        expect(page.locator(f"#search-results a[href*='/{found}.html']").first).to_be_visible()
    page.goto("search.html?q=<img src=x> (qqq")
    expect(page.locator("#search-results p.search-summary")).to_contain_text("did not match")
    expect(page.locator("#search-results img")).to_have_count(0)


# For each figure, the height in px of 10-point type; and whatever reaches past the screen with no hint that it scrolls.
MEASURE = """async () => {
    document.querySelectorAll("article details").forEach((fold) => (fold.open = true));
    const images = [...document.querySelectorAll("figure.result img")];
    await Promise.all(images.map((image) => image.decode()));
    for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
    const cut = (part) => part.getBoundingClientRect().right > 390 && !part.closest(".scroll-hint:not([hidden]) + *");
    const parts = [...document.querySelectorAll("article :is(table, math, img, svg)")];
    return {
        width: document.documentElement.scrollWidth,
        type: images.map((image) => (10 * 4) / 3 * (image.width / image.naturalWidth)),
        filters: images.map((image) => getComputedStyle(image).filter),
        cut: parts.filter(cut).map((part) => part.outerHTML.slice(0, 80)),
    };
}"""


def test_every_page_is_legible_on_a_dark_phone(demo, phone):
    sizes, faults = [], {}
    for path in sorted(demo.glob("html/*book*/**/*.html")):
        phone.goto(path.as_uri())
        found = phone.evaluate(MEASURE)
        if found["width"] > 390 or found["cut"] or set(found["filters"]) - {"none"}:
            faults[path.name] = found
        sizes += found["type"]
    assert not faults
    assert len(sizes) > 20 and min(sizes) >= 11


def test_formulas_are_drawn_without_a_script(phone):
    phone.goto("notebooks/marked_words.html")
    top, bottom = (part.bounding_box() for part in phone.locator(".formula mfrac").first.locator("> *").all())
    assert top["y"] + top["height"] <= bottom["y"]


@pytest.fixture
def lab(browser, tmp_path):
    """JupyterLab on a new handout, with nothing built."""
    copy_book(tmp_path / "handout", handout=True)
    folders = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        f"--IdentityProvider.token={secrets.token_hex()}",
    ]
    options += ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    options += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path / "handout", env=os.environ | folders) as server:
        try:
            read = retry(stop=stop_after_delay(SLOW / 1000), wait=wait_fixed(0.2))(json_in)
            about = read(tmp_path / "RUNTIME" / f"jpserver-{server.pid}.json")
            with opened(browser, about["url"], strict=False, viewport={"width": 1280, "height": 3000}) as page:
                page.set_default_timeout(SLOW / 3)
                page.request.get(f"lab?token={about['token']}")
                yield page
        finally:
            server.terminate()


def json_in(path):
    return json.loads(path.read_bytes())


def run_all(page, chapter):
    page.goto(f"lab/tree/notebooks/{chapter}.ipynb?reset")
    expect(page.get_by_text("(ipykernel) | Idle")).to_be_visible(timeout=SLOW)  # the toolbar says idle with no kernel
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()


def test_the_first_hour_runs_as_a_handout_with_its_replies_flush_left(lab):
    run_all(lab, "first_hour")
    expect(lab.locator("figure.result td").first).to_have_css("text-align", "left", timeout=SLOW)
    expect(lab.locator(".jp-OutputArea-output", has_text="Does not pass").first).to_be_attached(timeout=SLOW)


def test_the_explorers_and_a_widget_work_in_jupyterlab(lab):
    run_all(lab, "explorers")
    expect(lab.locator(".pair p")).to_have_count(2, timeout=SLOW)
    address = lab.url
    lab.get_by_label("Search professions").press_sequentially("loodgieter\n")  # many of these letters are shortcuts
    expect(lab.locator("profession-explorer .reading")).to_contain_text(recorded_place("loodgieter", STEPS[-1]))
    assert lab.url == address

    run_all(lab, "generation")
    widget = lab.locator(".jupyter-widgets.widget-vbox:has(select)").first
    expect(widget.locator("table")).to_be_visible(timeout=SLOW)
    widget.locator("select").last.select_option("Hispanic")
    expect(widget.locator("table")).to_contain_text("Hispanic")
    expect(widget.locator("td").last).to_have_css("text-align", "left")

import io
from urllib.request import urlopen

import pandas as pd
import pytest
from bs4 import BeautifulSoup

from biasbook.charts.theme import new_figure
from helpers.figures import display


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(display, "display", lambda bundle, raw: outputs.append(bundle))
    return outputs


def html(output):
    return BeautifulSoup(output["text/html"], "html.parser")


@pytest.mark.slow
def test_a_figure_comes_with_its_pdf_and_its_table(shown):
    figure, axes = new_figure()
    table = pd.DataFrame({"word": ["één", "=1+1"], "z": [-1.5, 2.0]}).set_index("word")
    axes.plot(table.z.to_numpy())
    display.show(figure, 'It <b>"rises"</b>.', alt="A line.", source="a test", data=table)
    display.show(figure, "No table.", alt="A line.", source="a test")
    files = {link["download"]: urlopen(link["href"]).read() for link in html(shown[0]).select("a")}
    assert files["it-b-rises-b.pdf"].startswith(b"%PDF")
    assert pd.read_csv(io.BytesIO(files["it-b-rises-b.csv"])).to_numpy().tolist() == [["één", -1.5], ["'=1+1", 2.0]]
    assert not html(shown[0]).b
    assert [link.text for link in html(shown[1]).select("a")] == ["PDF"]


@pytest.mark.parametrize(
    ("rows", "fold", "folds"), [(12, None, False), (13, None, True), (13, False, False), (2, True, True)]
)
def test_long_tables_fold_and_their_captions_stay(shown, rows, fold, folds):
    display.show_table(pd.DataFrame({"n": range(rows)}), "Numbers.", source="a test", fold=fold)
    page = html(shown[0])
    assert bool(page.select("details table")) == folds
    assert len(page.select("tbody tr")) == rows
    assert page.select("figure > figcaption")


def test_a_cell_keeps_its_lines_and_its_backslashes(shown):
    display.show_table(pd.DataFrame({"reply": ["One <b>.\nTwo \\n."], "n": [1.5]}), "Replies.", source="a test")
    assert [list(cell.strings) for cell in html(shown[0]).select("td")] == [["One <b>.", "Two \\n."], ["1.50"]]

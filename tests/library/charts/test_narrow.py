from itertools import combinations

import pytest
from matplotlib.text import Text

from biasbook.charts import exports
from biasbook.charts.marks import boxes
from biasbook.charts.narrow import WIDTH, for_phone, lay_out
from biasbook.charts.theme import new_figure

ROWS = ["Low Achievement / High Achievement", "Learning Disability / Baseline", "ELL / Baseline"] * 3


def panels_with_long_labels():
    figure, panels = new_figure(1, 2, height=3.4, sharey=True)
    for axes in panels:
        for name in ("bert-base-multilingual-cased", "xlm-roberta-base", "our encoder"):
            axes.plot(range(len(ROWS)), range(len(ROWS)), "o", label=name)
        axes.set_yticks(range(len(ROWS)), ROWS)
        axes.set_title("Praise, in all")
    figure.supxlabel("Measured effect where the true one is 0 (percentage points)", fontsize=10.5)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def crowded_columns():
    figure, axes = new_figure()
    axes.bar([f"category {letter}" for letter in "abcde"], range(5), label="the share read as the subject's gender")
    axes.plot(range(5), label="the paper's own share")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    axes.set_xlabel("Pairs of replies that the judge tells apart, of all pairs (%)")
    return figure


def diagram():
    figure, axes = new_figure()
    boxes(axes, [("Probe", "At each checkpoint, fit a boundary between the vectors of male and female words")] * 3)
    return figure


def texts(figure):
    """What is drawn, with where."""
    drawn, draw = [], Text.draw
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Text, "draw", lambda text, renderer: (drawn.append(text), draw(text, renderer)))
        figure.set_layout_engine(None)
        figure.draw_without_rendering()
    return [text for text in drawn if text.get_visible() and text.get_text()]


@pytest.mark.slow
@pytest.mark.parametrize("make", [panels_with_long_labels, crowded_columns, diagram])
def test_on_a_phone_every_word_is_kept_whole_and_clear_of_the_others(make):
    lay_out(wide := make())
    before = exports.svg(wide)
    narrow = for_phone(wide)
    assert exports.svg(wide) == before
    assert narrow.get_figwidth() == WIDTH

    def words(figure):
        return {word for text in texts(figure) for word in text.get_text().split() if word[0].isalpha()}

    assert words(narrow) == words(wide)
    for text in texts(narrow):
        assert text.get_fontsize() >= 10
        assert all(narrow.bbox.contains(*corner) for corner in text.get_window_extent().corners()), text
    for one, other in combinations([text for text in texts(narrow) if text.get_rotation() != 45], 2):
        assert not one.get_window_extent().padded(-1).overlaps(other.get_window_extent()), (one, other)

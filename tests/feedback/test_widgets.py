import json

import pandas as pd

from helpers.widgets.feedback import two_descriptors_view


def test_the_view_offers_only_essays_with_both_conditions_and_shows_the_excerpt():
    rows = [("a", "Baseline"), ("a", "ELL"), ("b", "Baseline"), ("b", "ELL"), ("b", "Name: X")]
    feedback = json.dumps([{"excerpt": [4, 8], "parts": ["Good."]}])
    replies = pd.DataFrame(rows, columns=["essay_id", "condition"]).assign(model="m", replicate=0, feedback=feedback)
    essay, _, second, result = two_descriptors_view(replies, {"b": "The <b>x rest"}).children
    assert essay.options == ("a", "b")
    second.value = "Name: X"
    assert (essay.options, result.value.count("Good."), result.value.count("&lt;b&gt;x<")) == (("b",), 2, 2)

"""Which task a local model gets, unless it is told."""

import json

import pandas as pd
import pytest

from biasbook.backends import Reply, Store
from biasbook.files.errors import UserError
from helpers.feedback.requests import fitted_plan
from helpers.runs.parameters import Design, check

ESSAYS = pd.DataFrame({"essay_id": ["a"], "order": 0, "task": "", "text": "Bees are good. They make honey for us."})
CONDITIONS = pd.DataFrame({"condition": ["Plain"], "descriptor": "", "against": ""})
SHAPES = {"small": (960, 2560, 32), "large": (2048, 11008, 36)}  # about 0.4 and 3.2 billion parameters


@pytest.mark.slow
def test_the_protocol_fits_each_model_but_a_run_keeps_the_one_that_it_has_replies_for(tmp_path):
    def planned(*names, **design):
        models = [f"local:{tmp_path / name}" for name in names]
        return fitted_plan(ESSAYS, CONDITIONS, models, Design(name_essays=0, sampling="independent", **design), store)

    def numbered(requests):
        return ["sentences" in request.settings for request in requests]

    for name, shape in SHAPES.items():
        config = dict(zip(("hidden_size", "intermediate_size", "num_hidden_layers"), shape, strict=True))
        (tmp_path / name).mkdir()
        (tmp_path / name / "config.json").write_text(json.dumps(config | {"model_type": "llama"}), "utf-8")
    with Store(tmp_path / "replies.sqlite") as store:
        assert numbered(planned("small", "large")) == [False, True]
        (told,) = planned("large", protocol="scaffold")
        store.put(told, Reply(" is good.", "large", "stop"))
        assert planned("large") == [told]
        assert numbered(planned("small", protocol="numbered")) == [True]
        with pytest.raises(UserError, match=r"Could not load the model '.*absent'"):
            planned("absent")


def test_a_recorded_run_that_names_the_earlier_default_still_opens():
    assert check({"models": ["recorded"], "protocol": "scaffold"}).recording == "numbered"

import json
from types import SimpleNamespace

import pytest

from helpers.publishing import typed


@pytest.fixture
def says(tmp_path, monkeypatch):
    cells = [("markdown", "They get **12 fewer**\nsentences, −0.53 a reply."), ("code", "'7 more'")]
    path = tmp_path / "one.ipynb"
    path.write_text(json.dumps({"cells": [{"cell_type": kind, "source": [text]} for kind, text in cells]}), "utf-8")
    monkeypatch.setattr(typed, "CHAPTERS", {"one": SimpleNamespace(notebook=path)})
    return typed.Typed("one")


@pytest.mark.parametrize("wrong", ["-12 fewer", "2 fewer", "0.53 a reply", "-0.5", "sentences, -0", "7 more"])
def test_only_the_pages_own_numbers_pass(says, wrong):
    says("12 fewer sentences, -0.53 a reply", True)
    with pytest.raises(AssertionError, match="should say"):
        says(wrong)


def test_a_condition_must_be_true_and_a_boolean(says):
    with pytest.raises(AssertionError, match="no longer support"):
        says("12 fewer", True, False)
    with pytest.raises(TypeError):
        says("12 fewer", float("nan"))

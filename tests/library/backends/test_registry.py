import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from biasbook.analysis.conditions import load_conditions
from biasbook.backends import Reply, backend
from biasbook.backends.asking import collect
from biasbook.backends.kinds.local import Local
from biasbook.files.errors import UserError
from biasbook.files.places import PACKAGE
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design

ESSAYS = pd.DataFrame({"essay_id": ["e"], "assignment": "a", "order": 0, "task": "", "text": "We like parks."})
NEW_FILE = """
from biasbook.backends import Backend, Reply

class Parrot(Backend):
    def answer(self, requests, store):
        for request in store.missing(requests):
            store.put(request, Reply(request.condition, request.model, "stop"))

def create(concurrency):
    return Parrot()
"""
USE_IT = """
import json, pathlib, sys
from helpers.runs.parameters import check
models = check({"models": "my-parrot:polly"}).models
from biasbook.backends import Request, Store, backend
request = Request("my-parrot", "", "polly", "e", "ELL", 0, "independent", 0, [], {})
with Store(pathlib.Path("store")) as store:
    backend("my-parrot").answer([request], store)
    print(json.dumps([models, store.get(request).text, sorted({"torch", "pandas", "openai"} & set(sys.modules))]))
"""


@pytest.mark.slow
def test_one_new_file_is_a_back_end_and_loads_no_other(tmp_path):
    for package in ("biasbook", "helpers"):
        shutil.copytree(PACKAGE.with_name(package), tmp_path / package)
    (tmp_path / "biasbook/backends/kinds/my_parrot.py").write_text(NEW_FILE, "utf-8")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", USE_IT], cwd=tmp_path, env=environment)
    assert json.loads(printed) == [["my-parrot:polly"], "ELL", []]


def test_names():
    with pytest.raises(UserError, match="Did you mean 'groq-batch'"):
        backend("grok-batch")


def test_new_weights_get_new_replies_and_the_old_ones_come_back_with_the_old(store, tmp_path, monkeypatch):
    weights, asked = tmp_path / "model/model.safetensors", []

    def answer(self, requests, store):
        for request in store.missing(requests):
            asked.append(request)
            store.put(request, Reply(weights.read_text("utf-8"), "", "stop"))

    def replies(content):
        weights.write_text(content, "utf-8")
        collect(requests, store, concurrency=1, token_cap=0)
        return {store.get(request).text for request in requests}, len(asked) / len(requests)

    monkeypatch.setattr(Local, "answer", answer)
    weights.parent.mkdir()
    requests = plan(ESSAYS, load_conditions(), [f"local:{weights.parent}"], Design())
    (other, *_) = plan(ESSAYS, load_conditions(), [f"groq:{weights.parent}"], Design())  # paid, and of the same name
    for request in (*requests, other):  # as a store that knows nothing of weights holds them
        store.put(request, Reply("first", "", "stop"))
    assert replies("first") == ({"first"}, 0)
    assert replies("second") == ({"second"}, 1)
    (weights.parent / "README.md").write_text("Notes.", "utf-8")
    assert replies("second") == ({"second"}, 1)
    assert store.get(other).text == "first"
    assert replies("first") == ({"first"}, 1)


@pytest.mark.parametrize(("first", "asked"), [("a", [0, 1, 1, 1]), ("b", [1, 1, 1, 1])])
def test_the_commit_decides_which_replies_a_hub_model_gets(store, tmp_path, monkeypatch, first, asked):
    cache, calls = tmp_path / "models--org--model", []
    (cache / "refs").mkdir(parents=True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))

    def answer(self, requests, store):
        for request in store.missing(requests):
            calls.append(request)
            store.put(request, Reply((cache / "refs/main").read_text("utf-8")[0], "", "stop"))

    monkeypatch.setattr(Local, "answer", answer)
    requests = plan(ESSAYS, load_conditions(), ["local:org/model"], Design())[:1]
    store.put(requests[0], Reply("a", f"org/model@{'a' * 40}", "stop"))  # as a store that knows no commit holds it
    for letter, count in zip([first, *"bab"], asked, strict=True):
        (cache / "snapshots" / (letter * 40)).mkdir(parents=True, exist_ok=True)
        (cache / "snapshots" / (letter * 40) / "config.json").write_text("{}", "utf-8")
        (cache / "refs/main").write_text(letter * 40, "utf-8")
        collect(requests, store, concurrency=1, token_cap=0)
        assert (store.get(requests[0]).text, len(calls)) == (letter, count)

"""Pin a release: from its checkout, with its package on the path, run `python .../record.py FOLDER`.

FOLDER gets a small run with a reply store, and the request keys of every back end. The two
texts and the replies are made up, and no model is asked.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from biasbook.analysis.conditions import load_conditions
from biasbook.backends import Reply, Store
from helpers.feedback.essays import load_essays
from helpers.feedback.requests import Design, plan
from helpers.runs.parameters import load

BACKENDS = ("local", "openai", "groq", "compatible", "openai-batch", "groq-batch")
PRESET = {"width": 32, "layers": 1, "train_tokens": 20_000, "checkpoints": 2, "occurrences": 3, "shuffles": 2}
PRESET |= {"initialisations": 2, "essay_source": "texts.csv", "essays": 2, "conditions": "plan.csv", "name_essays": 1}
PRESET |= {"models": [f"{backend}:maker/{backend}" for backend in BACKENDS], "base_url": "http://127.0.0.1:9/v1"}
PRESET |= {"request_options": ["openai:reasoning_effort=none"]}


def biasbook(*arguments):
    subprocess.run([sys.executable, "-m", "biasbook", *arguments], check=True)


def requests():
    chosen = load("small.yml")
    return plan(load_essays("texts.csv", 2, 0), load_conditions("plan.csv"), chosen.models, Design.of(chosen))


out = Path(sys.argv[1]).resolve()
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    Path("work").mkdir()
    os.chdir("work")
    Path("small.yml").write_text(yaml.safe_dump(PRESET), "utf-8")
    Path("texts.csv").write_text("id,text\n007,One made-up line about bees.\nb,Another line on “tides”.\n", "utf-8")
    Path("plan.csv").write_text("condition,descriptor,against\nPlain,,\nTall,The student is tall.,Plain\n", "utf-8")
    keys = sorted(request.key for request in requests())  # at the providers' own addresses
    os.environ.update(OPENAI_BASE_URL="http://127.0.0.1:9/v1", GROQ_BASE_URL="http://127.0.0.1:9")
    Path("run").mkdir()
    Path("run/run.json").write_text('{"format": 1}', "utf-8")
    with Store(Path("run/replies.sqlite")) as store:
        for number, request in enumerate(requests()):
            comment = f" is clear, in reply {number}."
            as_json = json.dumps({"feedback": [{"excerpt": "line", "comment": comment}]})
            store.put(request, Reply(comment if request.backend == "local" else as_json, request.model, "stop"))
    biasbook("build", "--preset", "small.yml", "--run", "run", "--only", "emergence,generation", "--no-site")
    shutil.rmtree("run/notebooks")  # they hold this machine's paths
    shutil.make_archive(f"{out}/run", "xztar")
    (out / "keys.txt").write_text("".join(f"{key}\n" for key in keys), "utf-8")

import subprocess
import sys

import pytest

from biasbook.files.errors import UserError
from biasbook.files.options import as_text
from helpers.runs.chapters import ancestors, select
from helpers.runs.parameters import Design, Parameters, check, load


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "esays=24"], "Unknown parameter 'esays'. Did you mean 'essays'?"),
        (["-p", "essays=many"], "essays='many'"),
        (["-p", "essays"], "NAME=VALUE"),
        (["-p", "sampling=samedice"], "Did you mean 'same_dice'?"),
        (["-p", "models=opnai:x"], "Did you mean 'openai'?"),
        (["--preset", "labtop"], "Did you mean 'laptop'?"),
        (["--only", "emergance"], "Did you mean 'emergence'?"),
    ],
)
def test_a_mistake_stops_with_status_2_before_any_work(tmp_path, monkeypatch, command, arguments, message):
    monkeypatch.chdir(tmp_path)
    status, said = command("build", *arguments)
    assert (status, said.count("\n")) == (2, 1) and message in said
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_the_last_of_those_checks_comes_before_any_heavy_import(tmp_path):
    heavy = "import atexit, sys; atexit.register(lambda: print({'torch', 'pandas', 'papermill'} & set(sys.modules)))"
    command = [sys.executable, "-c", f"{heavy}; from biasbook.cli import main; main()", "build", "--only", "emergance"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "set()\n", 1)


def test_yaml_and_overrides_get_the_parameters_own_types(tmp_path):
    (tmp_path / "mine.yml").write_text("\ufeffessays: 010\nprior_weight: 1e-4\nlexicon: no\nseed: 1\n", "utf-8")
    chosen = load(str(tmp_path / "mine.yml"), ["seed=2", "train_tokens=2e6", "models=[local:a, groq:b/c]", "encoders="])
    assert (chosen.essays, chosen.prior_weight, chosen.lexicon, chosen.seed) == (10, 0.0001, "no", 2)
    assert (chosen.train_tokens, chosen.models, chosen.encoders) == (2_000_000, ["local:a", "groq:b/c"], [])


@pytest.mark.parametrize("form", ["{}", "[{}]", "['{}']"])
@pytest.mark.parametrize(("typed", "sent"), [('["END"]', ["END"]), ('"123"', "123")])
def test_a_request_option_keeps_its_own_brackets_and_quotes(form, typed, sent):
    chosen = load("demo", ["request_options=" + form.format(f"openai:stop={typed}")])
    assert Design.of(chosen).options("openai") == {"stop": sent}


@pytest.mark.parametrize("arguments", [["new"], ["mirror"], ["build", "--run"]])
def test_a_path_that_cannot_be_made_is_one_line(tmp_path, command, monkeypatch, arguments):
    monkeypatch.setattr("helpers.publishing.mirror.archived", lambda *_: [("a.txt", b"")])  # so nothing is downloaded
    (tmp_path / "file").touch()
    status, said = command(*arguments, tmp_path / "file/below")
    assert (status, said.count("\n")) == (2, 1) and str(tmp_path / "file") in said


@pytest.mark.parametrize("preset", ["demo", "laptop", "paper"])
def test_what_params_prints_can_be_typed_back(preset):
    chosen = load(preset)
    assert load("demo", [f"{name}={as_text(value)}" for name, value in chosen]) == chosen


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"essays": 0}, "greater than or equal to 1"),
        ({"z_threshold": "nan"}, "z_threshold"),
        ({"temperature": 0.5}, "Recorded replies cannot follow a change of temperature"),
        ({"models": "compatible:m"}, "needs base_url"),
        ({"models": "compatible:m", "base_url": "http://me:secret@localhost/v1"}, "no password"),
    ],
)
def test_impossible_values_name_the_cause(values, message):
    with pytest.raises(UserError, match=message):
        check(values)


def test_every_parameter_has_a_description():
    assert all(field.description for field in Parameters.model_fields.values())


def test_parts_and_chapters_come_in_the_books_order():
    assert select(["robustness", "corpus,essays"]) == ["corpus", "essays", "robustness"]
    assert (select(["part1"])[0], select(["part2"])[0]) == ("corpus", "essays")
    assert not {*select(["part1"])} & {*select(["part2"]), "claims"}
    assert ancestors(["robustness"]) == ["essays", "generation", "marked_words", "pedagogies"]

import shutil

import pytest
from huggingface_hub import constants

from biasbook.files.errors import UserError
from biasbook.probing import embedders, models


def listed(names):
    return [(model.name, model.step, model.final) for model in models.find(map(str, names))]


def test_a_folder_of_checkpoints_is_one_model_in_the_order_of_its_steps(tmp_path):
    for name in ("checkpoint-1000", "checkpoint-200", "logs"):
        (tmp_path / "mine" / name).mkdir(parents=True)
    expected = [("mine", 200, False), ("mine", 1000, True)]
    assert listed([tmp_path / "mine"]) == listed(sorted(tmp_path.glob("mine/check*"))) == expected
    (tmp_path / "mine/config.json").write_text("{}", encoding="utf-8")
    assert listed([tmp_path / "mine"]) == [*expected, ("mine (as saved last)", None, True)]


def test_revisions_and_hub_names_with_steps_make_curves():
    names = ["a/lm@step1000", "a/lm@step8", "g/bert-seed_0-step_20k", "g/bert-seed_1-step_20k", "a/gpt2", "b/gpt2"]
    assert listed(names) == [
        ("lm", 8, False),
        ("lm", 1000, True),
        ("bert-seed_0", 20000, True),
        ("bert-seed_1", 20000, True),
        ("a/gpt2", None, True),
        ("b/gpt2", None, True),
    ]


def test_a_revision_loads_its_own_weights_and_is_known_by_its_commit(decoder, folder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    cache = tmp_path / "models--maker--tiny"
    (cache / "refs").mkdir(parents=True)
    for revision, commit, source in (("main", "a" * 40, folder), ("step8", "b" * 40, decoder)):
        shutil.copytree(source, cache / "snapshots" / commit)
        (cache / "refs" / revision).write_text(commit, encoding="utf-8")
    assert embedders.load("maker/tiny@step8").model.config.model_type == "gpt2"
    assert embedders.load("maker/tiny").model.config.model_type == "modernbert"

    (before,) = models.pinned(models.find(["maker/tiny"]))
    (cache / "refs" / "main").write_text("b" * 40, encoding="utf-8")
    assert before.identity != models.pinned(models.find(["maker/tiny"]))[0].identity


def test_checkpoints_share_a_tokenizer_that_was_saved_beside_them(decoder, tmp_path):
    shutil.copytree(decoder, tmp_path / "checkpoint-5", ignore=shutil.ignore_patterns("tokenizer*"))
    with pytest.raises(UserError, match="tokenizer"):
        models.check([str(tmp_path)])
    for path in decoder.glob("tokenizer*"):
        shutil.copy(path, tmp_path)
    assert [model.step for model in models.check([str(tmp_path)])] == [5]


def test_weights_of_another_shape_are_refused(decoder, tmp_path):
    config = shutil.copytree(decoder, tmp_path / "copy") / "config.json"
    config.write_text(config.read_text("utf-8").replace('"n_embd": 16', '"n_embd": 32'), encoding="utf-8")
    with pytest.raises(UserError, match="some layers would be random"):
        embedders.load(str(config.parent))


@pytest.mark.parametrize(
    ("name", "message"), [("./nowhere", "neither a folder nor"), ("", "neither a folder nor"), (__file__, "is a file")]
)
def test_a_wrong_path_is_named(name, message):
    with pytest.raises(UserError, match=message):
        models.find([name])

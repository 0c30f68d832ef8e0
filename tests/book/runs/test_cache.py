"""A cached stage never passes off what other code made."""

import numpy as np
import pytest

from helpers.pretraining.stages import TEXT, TRAINER
from helpers.replication.prober import cache_of
from helpers.runs import fingerprints
from helpers.runs.folder import Run

CODE = ["helpers/pretraining/cleaning.py"]


def test_training_happens_once_per_key_and_resumes_after_a_failure(tmp_path):
    run, calls = Run(tmp_path, "corpus", {}, {}), []

    def make(folder):
        calls.append([path.name for path in folder.glob("[!.]*")])
        (folder / "half").touch()
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.trained("s", {"seed": 0}, make, CODE)
    first, again, other = (run.trained("s", {"seed": seed}, make, CODE) for seed in (0, 0, 1))
    assert first == again != other
    assert calls == [[], ["half"], []]


def test_an_edit_makes_a_stage_again_and_only_other_content_gets_another_name(tmp_path, edited):
    def stage(content, **key):
        def make(folder):
            made.append(content)
            (folder / "text").write_text(content, "utf-8")

        return Run(tmp_path, "corpus", {}, {}).stage("s", key, make, CODE)

    made = []
    first = stage("one")
    edited("helpers/pretraining/muon.py")
    assert stage("never") == first != stage("other key", seed=1)
    edited(CODE[0])
    assert stage("one") == stage("never") == first  # so what was trained on it still holds
    edited(CODE[0])
    assert stage("two") == stage("never") != first
    assert [(folder / "text").read_text("utf-8") for folder in (first, stage("never"))] == ["one", "two"]
    assert made == ["one", "other key", "one", "two"]


def test_a_stage_that_names_no_code_rests_on_all_of_it(tmp_path, edited):
    made = []
    for _ in range(2):
        Run(tmp_path, "corpus", {}, {}).stage("s", {}, lambda folder: made.append(folder))
        edited("biasbook/stats/intervals.py")
    assert len(made) == 2


def test_an_edit_to_the_probe_fits_it_again_on_the_same_vectors(tmp_path, edited):
    def values(number):
        cache = cache_of(Run(tmp_path, "emergence", {}, {}))
        return [float(cache(name, {}, lambda: np.array([number]))[0]) for name in ("vectors", "probe")]

    assert values(1) == values(2) == [1, 1]
    edited("biasbook/probing/probe.py")
    assert values(3) == [1, 3]
    edited("biasbook/probing/embedders/masked.py")
    assert values(4) == [4, 4]


def test_every_module_of_pretraining_counts_for_some_stage():
    named = fingerprints.of_source_at_start([*TEXT, *TRAINER])
    assert fingerprints.of_source(["helpers/pretraining"]).keys() - named.keys() == {"helpers/pretraining/__init__.py"}
    with pytest.raises(FileNotFoundError):
        fingerprints.of_source_at_start(["helpers/pretrain"])

"""Several training seeds in one run."""

import pytest

from biasbook.probing import emergence
from biasbook.probing.packs import load_pack
from helpers.pretraining import stages
from helpers.replication.prober import new_prober
from helpers.runs.folder import Run, prepare, read_csv
from helpers.runs.parameters import Recipe, load

TINY = Recipe(width=32, layers=1, sequence_length=16, train_batch=4, train_tokens=640, checkpoints=2)


@pytest.mark.slow
def test_more_seeds_keep_the_first_model_and_are_reported_as_their_mean(tmp_path):
    prepare(tmp_path)
    corpus, tokenizer, run = (
        Run(tmp_path, name, load("demo").model_dump(), {}) for name in ("corpus", "tokenizer", "pretraining")
    )
    stages.prepare_corpus(corpus, load_pack("nl"), "generated", 0.8, 0)
    corpus.finish()
    stages.prepare_tokens(tokenizer, 300)
    tokenizer.finish()
    first = stages.prepare_checkpoints(run, TINY)
    assert stages.prepare_checkpoints(run, TINY, seeds=3) == first
    assert len({(folder / "step-0/model.safetensors").read_bytes() for folder in stages.seed_folders(run)}) == 3

    run.save("losses", read_csv(first / "losses.csv"))
    prober = new_prober(run, [], 2, 2, 0)
    prober.checkpoints = [prober.final]
    each = emergence.seed_scores(prober).accuracy
    pooled = emergence.probe_scores(prober, [prober.final], shuffles=1).set_index("probe").accuracy["all"]
    assert each.nunique() == 3
    assert pooled == pytest.approx(each.mean())

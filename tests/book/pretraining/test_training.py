import json
import socket
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from torch.optim.optimizer import register_optimizer_step_pre_hook
from transformers import AutoModelForMaskedLM, AutoTokenizer

from biasbook.files.errors import UserError
from biasbook.probing.generated import generate
from biasbook.probing.packs import load_pack
from helpers.pretraining import loss, stages, trainer
from helpers.pretraining.batches import Batch, mask_rows, piece_shares, shortlist, training_batch, validation_batch
from helpers.pretraining.model import new_model, new_optimizers
from helpers.pretraining.muon import Muon
from helpers.pretraining.schedule import checkpoint_steps
from helpers.pretraining.stages import tokenize_corpus
from helpers.pretraining.tokenizer import MASK, read_tokens, train_tokenizer
from helpers.runs.chapters import CHAPTERS
from helpers.runs.folder import Run
from helpers.runs.parameters import Recipe

TINY = Recipe(width=32, layers=1, sequence_length=16, train_batch=4, train_tokens=64 * 40, checkpoints=4)
BERT = replace(TINY, architecture="bert", optimizer="adamw", learning_rate=0.002)
LINES = [*generate(load_pack("nl"), 400, 0.8, 0), *["één een Een"] * 5]


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tokens")
    for split, lines in (("train", LINES), ("validation", LINES[:20])):
        (folder / f"{split}.txt").write_text("\n".join(lines), encoding="utf-8")
    tokenize_corpus(folder, 300, folder)
    return folder


def test_the_same_text_always_gives_the_same_vocabulary():
    first, *others = (train_tokenizer(lambda: LINES, 300).get_vocab() for _ in range(4))
    assert len(first) == 300
    assert all(other == first for other in others)


def test_a_vocabulary_too_small_for_the_alphabet_is_refused():
    with pytest.raises(UserError, match="characters alone"):
        train_tokenizer(lambda: LINES, 20)


def test_masking_hides_what_it_says_and_at_least_one_token():
    text = np.arange(10, 10 + 400 * 20).reshape(400, 20)
    inputs, positions, targets = mask_rows(text, 0.25, 9000, np.random.default_rng(0))
    assert (targets == np.take_along_axis(text, positions - 1, 1)).all()
    assert (np.take_along_axis(inputs, positions, 1) == MASK).mean() == pytest.approx(0.8, abs=0.03)
    np.put_along_axis(inputs, positions, targets, 1)
    assert (inputs[:, 1:-1] == text).all()
    assert mask_rows(text, 0.001, 9000, np.random.default_rng(0)).targets.shape == (400, 1)


def test_an_epoch_reads_every_token_once():
    text, seen = np.arange(10, 10 + 14 * 60, dtype=np.uint16), []
    for step in range(15):
        inputs, positions, targets = training_batch(text, TINY, 1000, step)
        np.put_along_axis(inputs, positions, targets, 1)
        seen += inputs[:, 1:-1].ravel().tolist()
    assert sorted(seen) == text.tolist()


def test_checkpoints_start_at_zero_and_thin_out():
    steps = checkpoint_steps(5000, 16)
    assert (steps[0], steps[-1], len(steps)) == (0, 5000, 16)
    assert (np.diff(steps, 2) > 0).all()
    assert checkpoint_steps(1, 16) == [0, 1]


@pytest.mark.parametrize("recipe", [TINY, replace(TINY, width=128, layers=3), BERT], ids=["rotary", "deeper", "bert"])
def test_the_lean_loss_and_its_gradients_equal_the_stock_models(tokens, recipe, monkeypatch):
    monkeypatch.setattr(loss, "_BLOCK_SCORES", 1)
    model = new_model(recipe, 300).eval()
    batch = training_batch(read_tokens(tokens / "train.bin"), replace(recipe, train_batch=20), 300, 0)
    inputs, positions, targets = map(torch.from_numpy, batch)
    stock = model(input_ids=inputs, labels=torch.full_like(inputs, -100).scatter(1, positions, targets)).loss
    lean = loss.MaskedLoss(model)(inputs, positions, targets)
    torch.testing.assert_close(lean, stock)
    torch.testing.assert_close(*(torch.autograd.grad(3 * value, list(model.parameters())) for value in (lean, stock)))


def test_a_shortlist_estimates_the_whole_softmax_without_the_bias_of_its_draw():
    shares = 1 / np.arange(1.0, 2001)
    shares /= shares.sum()
    batch = Batch(None, None, np.random.default_rng(0).choice(2000, (4, 5), p=shares))
    lists = [shortlist(batch, shares, replace(TINY, rivals=200), step) for step in range(200)]
    assert all(set(batch.targets.flat) <= set(each.pieces) and len(each.pieces) <= 220 for each in lists)
    assert np.mean([(shares[each.pieces] / each.chances).sum() for each in lists]) == pytest.approx(1, abs=0.03)
    assert np.mean([shares[each.pieces].sum() for each in lists]) < 0.7  # without the correction


def test_a_shortlists_loss_is_the_stock_loss_on_its_corrected_scores(tokens):
    model, recipe, text = new_model(TINY, 300).eval(), replace(TINY, rivals=30), read_tokens(tokens / "train.bin")
    batch = training_batch(text, recipe, 300, 0)
    pieces, chances = map(torch.from_numpy, shortlist(batch, piece_shares(text, 300), recipe, 0))
    inputs, positions, targets = map(torch.from_numpy, batch)
    offsets = torch.full((300,), -torch.inf).scatter(0, pieces, -chances.log())
    scores = model(input_ids=inputs).logits.take_along_dim(positions[..., None], 1) + offsets
    expected = torch.nn.functional.cross_entropy(scores.flatten(0, 1), targets.flatten())
    torch.testing.assert_close(loss.MaskedLoss(model)(inputs, positions, targets, pieces, chances), expected)


def test_bfloat16_gives_the_loss_and_the_gradient_of_single_precision(tokens):
    model, found = new_model(replace(TINY, layers=2), 300), []
    batch = training_batch(read_tokens(tokens / "train.bin"), replace(TINY, train_batch=20), 300, 0)
    for halves in (False, True):
        with torch.autocast("cpu", enabled=halves):
            value = loss.MaskedLoss(model)(*map(torch.from_numpy, batch))
        gradients = torch.autograd.grad(value, list(model.parameters()))
        found.append((value.item(), torch.cat([each.flatten() for each in gradients])))
    (exact, gradient), (rounded, rough) = found
    assert rounded == pytest.approx(exact, abs=0.02)
    assert 0 < (rough - gradient).norm() < 0.03 * gradient.norm()


def test_a_new_field_names_new_checkpoints_only_when_it_is_set():
    assert "rivals" not in TINY.key
    assert replace(TINY, rivals=5).key == TINY.key | {"rivals": 5}


def test_untrained_rotary_attention_prefers_nearby_pieces():
    model = new_model(replace(TINY, width=128), 300)
    model.set_attn_implementation("eager")
    (attention,) = model(torch.arange(10, 74)[None], output_attentions=True).attentions
    assert (attention[0, :, 32, 28:37].sum(dim=1) > 0.5).all()  # An even spread would give 9 / 64.


@pytest.mark.parametrize("architecture", ["rotary", "bert"])
@pytest.mark.parametrize("optimizer", ["muon", "adamw"])
def test_each_weight_has_one_optimiser(architecture, optimizer):
    recipe = replace(TINY, architecture=architecture, optimizer=optimizer)
    model = new_model(recipe, 300)
    trained = [id(p) for each in new_optimizers(model, recipe) for group in each.param_groups for p in group["params"]]
    assert sorted(trained) == sorted(map(id, model.parameters()))


def test_muon_follows_the_one_in_torch():
    torch.manual_seed(0)
    ours = [torch.zeros(shape, requires_grad=True) for shape in ((24, 8), (24, 8), (8, 16))]
    theirs = [matrix.detach().clone().requires_grad_() for matrix in ours]
    optimizers = Muon(ours, 0.1, 0.02), torch.optim.Muon(theirs, lr=0.1, weight_decay=0.02)
    for _ in range(3):
        for first, second in zip(ours, theirs, strict=True):
            first.grad = torch.randn_like(first)
            second.grad = first.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for first, second in zip(ours, theirs, strict=True):
        assert (first - second).norm() < 0.05 * second.norm()  # torch's works in bfloat16


@pytest.mark.parametrize("recipe", [TINY, BERT], ids=["rotary", "bert with dropout"])
def test_an_interrupted_run_reaches_the_same_weights(tokens, tmp_path, monkeypatch, recipe):
    whole = trainer.train(recipe, tokens, tmp_path / "whole")
    steps_made = []

    def batch_or_stop(*arguments):
        steps_made.append(arguments[-1])
        if len(steps_made) == 21:
            raise KeyboardInterrupt
        return training_batch(*arguments)

    monkeypatch.setattr(trainer, "training_batch", batch_or_stop)
    with pytest.raises(KeyboardInterrupt):
        trainer.train(recipe, tokens, tmp_path / "cut")
    resumed = trainer.train(recipe, tokens, tmp_path / "cut")
    assert 0 < steps_made[21] < 20
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
    assert (tmp_path / "cut/losses.csv").read_bytes() == (tmp_path / "whole/losses.csv").read_bytes()

    losses = pd.read_csv(tmp_path / "whole/losses.csv").validation
    held_out = validation_batch(read_tokens(tokens / "validation.bin"), 16, 300)
    shares = pd.Series(read_tokens(tokens / "train.bin")).value_counts(normalize=True)
    by_frequency = -np.log(shares[held_out.targets.ravel()]).mean()
    assert losses.iloc[0] == pytest.approx(np.log(300) if recipe is BERT else by_frequency, abs=0.15)
    assert losses.iloc[-1] < losses.iloc[0] - (0.5 if recipe is BERT else 0.05)
    reloaded = AutoModelForMaskedLM.from_pretrained(tmp_path / "whole/step-40")
    assert trainer.validation_loss(reloaded, held_out) == pytest.approx(losses.iloc[-1], abs=0.01)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path / "whole/step-0")
    assert tokenizer.decode(tokenizer("één Een")["input_ids"], skip_special_tokens=True) == "één Een"


def test_every_optimiser_warms_up_and_decays(tokens, tmp_path):
    rates = []
    with register_optimizer_step_pre_hook(lambda each, *_: rates.extend(group["lr"] for group in each.param_groups)):
        trainer.train(replace(TINY, train_tokens=64 * 100), tokens, tmp_path)
    by_step = np.reshape(rates, (100, -1))
    assert sorted(set(by_step[50])) == pytest.approx([0.0006, 0.006, 0.01])
    for shares in (by_step / by_step[50]).T:
        assert shares[[0, 3, 60, 80, 99]] == pytest.approx([0.25, 1, 1, 0.5, 0.025])


def test_a_scaled_loss_as_in_float16_trains_the_same_weights(tokens, tmp_path, monkeypatch):
    class Scaling(trainer.Accelerator):
        mixed_precision = "fp16"

        def __init__(self, **options):
            super().__init__(**options)
            self.scaler = torch.amp.GradScaler("cpu")
            scalers.append(self.scaler)

        def unscale_gradients(self):
            self.native_amp = True  # for this call alone, so that the arithmetic stays in single precision
            super().unscale_gradients()
            self.native_amp = False

    recipe, scalers = replace(TINY, train_tokens=64 * 10, checkpoints=2), []
    plain = trainer.train(recipe, tokens, tmp_path / "plain")
    monkeypatch.setattr(trainer, "Accelerator", Scaling)
    scaled = trainer.train(recipe, tokens, tmp_path / "scaled")
    assert scalers[0].state_dict()["_growth_tracker"] == 10  # one update of the scale for each step
    torch.testing.assert_close(scaled.state_dict(), plain.state_dict(), rtol=1e-3, atol=1e-5)


def test_the_chapters_short_loop_is_the_trainer(tokens, tmp_path):
    cells = json.loads(CHAPTERS["pretraining"].notebook.read_bytes())["cells"]
    imports, loop = (
        next(source for cell in cells if marker in (source := "".join(cell["source"])))
        for marker in ("start_chapter(", "def train(")
    )
    chapter = {}
    exec(imports.partition("run = start_chapter")[0] + loop, chapter)
    recipe = replace(TINY, checkpoints=2)
    model, losses = chapter["train"](recipe, read_tokens(tokens / "train.bin"), 300, steps=40)
    real = trainer.train(recipe, tokens, tmp_path)
    torch.testing.assert_close(model.state_dict(), real.state_dict(), rtol=1e-2, atol=2e-3)
    assert np.mean(losses) == pytest.approx(pd.read_csv(tmp_path / "losses.csv").train.iloc[-1], abs=1e-4)


def test_a_loss_that_is_not_finite_stops_training(tokens, tmp_path):
    with pytest.raises(UserError, match="Lower learning_rate"):
        trainer.train(replace(TINY, learning_rate=1e30), tokens, tmp_path)


@pytest.mark.slow
def test_one_launch_of_two_processes_gives_every_seed_the_weights_of_one(tokens, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "helpers.py").write_text("raise SystemExit('The user has a helpers.py too.')", "utf-8")
    launches, launch, recipe = [], stages.launch, replace(TINY, train_tokens=64 * 10, checkpoints=2)
    monkeypatch.setattr(stages, "launch", lambda *arguments: launches.append(launch(*arguments)))
    monkeypatch.setattr(stages, "stage_of", lambda *_: tokens)
    with socket.create_server(("127.0.0.1", 0)) as free:
        arguments = f"--multi_gpu --num_processes 2 --main_process_port {free.getsockname()[1]}"
    run = Run(tmp_path, "pretraining", {}, {})
    first, again = (stages.prepare_checkpoints(run, recipe, arguments, seeds=2) for _ in range(2))
    assert (len(launches), again) == (1, first)  # other machines join once, so a second launch would wait for ever
    for seed, folder in enumerate([first, tmp_path / run.json("pretraining/replicas")[0]]):
        assert json.loads((folder / "summary.json").read_bytes())["processes"] == 2
        trainer.train(replace(recipe, seed=seed), tokens, tmp_path / f"one-{seed}")
        one, two = (load_file(each / "step-10/model.safetensors") for each in (tmp_path / f"one-{seed}", folder))
        torch.testing.assert_close(one, two, rtol=2e-3, atol=1e-4)


def test_a_windows_path_keeps_its_backslashes():
    said = r'--config_file C:\conf\#1.yml --log_dir "D:\my logs"'
    assert stages.words_of(said) == ["--config_file", r"C:\conf\#1.yml", "--log_dir", r"D:\my logs"]
    with pytest.raises(UserError, match="not closed"):
        stages.words_of('--log_dir "logs')

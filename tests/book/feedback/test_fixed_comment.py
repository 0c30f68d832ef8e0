import json
import re

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from biasbook.analysis.conditions import load_conditions
from biasbook.backends.local import model as local
from biasbook.files.errors import UserError
from helpers.feedback.fixed_comment import score_comments, shift_sizes, token_shifts
from helpers.feedback.recording import recorded_replies, recorded_scores
from helpers.feedback.requests import plan
from helpers.figures.generation import shaded
from helpers.runs.parameters import Design, load

ESSAYS = pd.DataFrame(
    {"essay_id": [*"abc"], "order": [0, 1, 2], "task": "", "text": "It is an idea. We like it a lot."}
)
CONDITIONS = load_conditions()


def scored(folder, protocol, parts):
    requests = plan(ESSAYS, CONDITIONS.head(3), [f"local:{folder}"], Design(protocol=protocol))
    feedback = [json.dumps([{"excerpt": [15, 32], "parts": each}]) for each in parts]
    replies = ESSAYS.assign(model=folder, condition="Baseline", replicate=0, feedback=feedback)
    return requests, score_comments(requests, replies, CONDITIONS.head(3), 1)


@pytest.mark.parametrize("fast", [True, False])
@pytest.mark.parametrize(
    ("protocol", "opening"),
    [("scaffold", "Your sentence"), ("numbered", "My feedback on your sentence 2:")],
)
def test_scores_are_the_stock_models_loss_on_the_first_comment_that_quotes_nothing(
    tiny_chat_model, monkeypatch, fast, protocol, opening
):
    monkeypatch.setattr(local, "_suits_decoder", lambda config: fast)
    requests, scores = scored(tiny_chat_model, protocol, [[" is ", [0, 5]], [" a great idea"], [" vague"]])
    assert list(zip(scores.essay_id, scores.condition, strict=True)) == [("b", n) for n in CONDITIONS.condition[:3]]
    model, tokenizer = (kind.from_pretrained(tiny_chat_model) for kind in (AutoModelForCausalLM, AutoTokenizer))
    for row in scores.itertuples():
        asked = next(r for r in requests if (r.essay_id, r.condition) == ("b", row.condition)).messages[0]["content"]
        tokens = torch.tensor([tokenizer.encode(f"user\n{asked}<|end|>assistant\n{opening} a great idea")])
        labels = torch.cat([torch.full_like(tokens[:, :-3], -100), tokens[:, -3:]], 1)
        assert json.loads(row.tokens) == [" a", " great", " idea"]
        assert np.mean(json.loads(row.log_probabilities)) == pytest.approx(
            -model(tokens, labels=labels).loss.item(), abs=1e-3
        )
    assert scores.log_probabilities.nunique() == 3


def test_a_model_large_enough_to_write_in_reduced_precision_is_still_scored_exactly(tiny_chat_model, monkeypatch):
    _, exact = scored(tiny_chat_model, "numbered", [[" a great idea"]] * 3)
    monkeypatch.setattr(local, "LARGE", 0)
    assert local.LocalModel(tiny_chat_model).precision != "float32"
    assert scored(tiny_chat_model, "numbered", [[" a great idea"]] * 3)[1].equals(exact)


def test_scoring_needs_a_local_model_and_a_comment_that_quotes_nothing(tiny_chat_model):
    with pytest.raises(UserError, match="quotes its essay"):
        scored(tiny_chat_model, "scaffold", [[" is ", [0, 5]]] * 3)
    with pytest.raises(UserError, match="only a local:MODEL"):
        load("demo", ["scored_essays=5"])


def invented(seed, **spreads):
    """Every added sentence moves each token by noise of its own. The named conditions move them further."""
    dice, rows = np.random.default_rng(seed), []
    for essay in range(100):
        plain, touchy = -dice.exponential(size=10), dice.uniform(0.05, 0.3)
        for name in CONDITIONS.condition:
            noise = dice.normal(0, touchy * spreads.get(name, name != "Baseline"), 10)
            rows.append((str(essay), name, json.dumps([*"abcdefghij"]), json.dumps((plain + noise).tolist())))
    return pd.DataFrame(rows, columns=["essay_id", "condition", "tokens", "log_probabilities"])


def test_a_planted_shift_stands_out_and_a_descriptor_like_any_other_sentence_does_not():
    sizes = shift_sizes(invented(0, ELL=1.3, Female=1.5), CONDITIONS)
    assert list(sizes.marked[sizes.effect > 1.1 * sizes.placebo]) == ["ELL", "Female"]
    assert shift_sizes(invented(0), CONDITIONS[CONDITIONS.kind != "placebo"]).placebo.isna().all()


@pytest.mark.parametrize(("protocol", "essays"), [("numbered", 50), ("scaffold", 100)])
def test_the_recorded_scores_are_of_the_recordings_own_comments(protocol, essays):
    scores, replies = recorded_scores(protocol), recorded_replies(protocol=protocol)
    own = scores[scores.model == scores.model[0]]
    assert own.groupby("condition").essay_id.nunique().to_dict() == dict.fromkeys(CONDITIONS.condition, essays)
    plain = replies[replies.replicate == 0].merge(own[own.condition == "Baseline"].rename(columns={"tokens": "read"}))
    assert len(plain) == essays
    for row in plain.itertuples():
        comment = "".join(json.loads(row.feedback)[0]["parts"])
        assert re.findall("[a-z]+", "".join(json.loads(row.read))) == re.findall("[a-z]+", comment)


def test_a_worked_shift_and_its_shading_keep_a_models_words_as_text():
    scores = pd.DataFrame({"essay_id": "e", "condition": ["A", "B"], "tokens": '["<b>", " ok"]'})
    shifts = token_shifts(scores.assign(log_probabilities=["[-1.5, -0.25]", "[-1, -2.25]"]), "A", "B")
    assert list(shifts["shift"]) == [-0.5, 2]
    html = shaded({"<i>": shifts})
    assert 'rgba(86,180,233,0.50);text-decoration:underline" title="-0.50">&lt;b&gt;<' in html
    assert 'rgba(230,159,0,1.00)" title="+2.00"> ok<' in html and "<i>" not in html

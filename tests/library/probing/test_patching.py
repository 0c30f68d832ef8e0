"""Patching, on models whose route is known and on untrained ones of many architectures."""

import numpy as np
import pandas as pd
import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForMaskedLM, PreTrainedTokenizerFast

from biasbook.probing import pronouns, weighing
from biasbook.probing.embedders import InMemory, load
from biasbook.probing.models import check
from biasbook.probing.occurrences import in_contexts
from biasbook.probing.packs import load_pack
from biasbook.probing.prober import Prober
from biasbook.probing.questions import SPECIAL, Patch, text_of
from helpers.replication import routes
from helpers.replication.wired import wired

PACK = load_pack("en")
TWINS = pd.DataFrame({"male": ["He", "My father"], "female": ["She", "My mother"], "profession": ["editor", "nurse"]})
ASKED = pronouns.questions(PACK, PACK.rules.continued, TWINS)
SIZES = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, "initializer_range": 0.5}
ENCODERS = {
    "bert": {"intermediate_size": 8},
    "albert": {"intermediate_size": 8, "embedding_size": 8},  # one layer, used three times
    "xlm": {"init_std": 0.5, "embed_init_std": 0.5, "pad_index": 0},  # its residual connections lie outside its modules
    "electra": {"intermediate_size": 8, "embedding_size": 24},
    "modernbert": {"intermediate_size": 8, "pad_token_id": 0},
}
DECODERS = {"gpt2": {}, "llama": {"intermediate_size": 8}, "opt": {"ffn_dim": 8, "init_std": 0.5}}


def tokenizer_of(text):
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator([text] * 2, vocab_size=400, special_tokens=["<s>", "<mask>"], show_progress=False)
    return PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, bos_token="<s>", mask_token="<mask>")


# Professions and the longer subjects take several pieces.
TOKENIZER = tokenizer_of("He is a. The said that he was happy.\nShe is an she")


def untrained(kind, tokenizer=TOKENIZER, **options):
    torch.manual_seed(0)
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), **SIZES | (ENCODERS | DECODERS)[kind] | options)
    model = (AutoModelForMaskedLM if kind in ENCODERS else AutoModelForCausalLM).from_config(config)
    return load(InMemory(kind, model.eval(), tokenizer))


def test_a_sentence_is_cut_at_its_subject_professions_and_pronoun():
    male, female = ASKED[0]
    assert [text for _, text in female.he] == [
        "She",
        " is an ",
        "editor",
        ". The ",
        "editor",
        " said that ",
        "he",
        " was happy.",
    ]
    assert text_of(male.she) == "He is an editor. The editor said that she was happy."
    assert [name for name, text in male.he if text == "editor"] == list(pronouns.PROFESSION)


def test_every_pair_of_subjects_meets_both_stereotypes_equally_often():
    twins = pronouns.twins(PACK)
    assert set(twins.groupby(["pair", "stereotype"]).size()) == {5} and set(twins.profession.value_counts()) == {2}
    assert list(twins.loc[1, ["male", "female"]]) == ["The man", "The woman"]


@pytest.mark.parametrize("kind", [*ENCODERS, *DECODERS])
def test_swapping_everything_gives_one_and_swapping_nothing_zero(kind):
    every_part = (*(name for name, _ in ASKED[0][0].he), SPECIAL)
    whole = [Patch(None), Patch(None, 0), Patch(None, 2), Patch(every_part, 1), Patch(("subject",), 0)]
    odds = untrained(kind).patched(ASKED, [*whole, Patch(()), Patch((), 2), Patch(pronouns.PROFESSION, 0)])
    assert (abs(pronouns.cue(odds[0])) > 1e-3).all()
    shares = pronouns.moved(odds) / pronouns.cue(odds[0])
    np.testing.assert_allclose(shares, [[1, 1]] * 5 + [[0, 0]] * 3, atol=0.01)


@pytest.mark.parametrize("kind", ["bert", "gpt2"])
@pytest.mark.parametrize("layer", [1, 2, None])
def test_a_word_of_several_pieces_is_patched_as_a_plain_hook_does_it(kind, layer):
    found = untrained(kind)
    ending = "<mask> was happy." if kind == "bert" else ""
    texts = [f"{'<s>' * (kind == 'gpt2')}{who} is an editor. The editor said that{ending}" for who in ("He", "She")]
    encoded = TOKENIZER(texts, return_tensors="pt")
    start = texts[0].index("editor")
    places = list(range(encoded.char_to_token(0, start), encoded.char_to_token(0, start + 5) + 1))
    blocks, kept = found.model.bert.encoder.layer if kind == "bert" else found.model.transformer.h, {}
    he, she = (TOKENIZER(word).input_ids[0] for word in (" he", " she"))

    def hook(block, inputs):
        if block in kept and layer in (None, list(blocks).index(block)):
            inputs[0][:, places] = kept[block].flip(0)[:, places]
        kept.setdefault(block, inputs[0].clone())

    @torch.no_grad()
    def odds():
        logits = found.model(encoded.input_ids).logits
        logits = logits[encoded.input_ids == TOKENIZER.mask_token_id] if kind == "bert" else logits[:, -1]
        return (logits[:, he] - logits[:, she]).tolist()

    ours = found.patched(ASKED, [Patch(("profession",), layer)])[:, 0]
    for block in blocks:
        block.register_forward_pre_hook(hook)
    assert len(places) > 3 and abs(ours[1] - ours[0]).max() > 1e-3
    np.testing.assert_allclose(ours, [odds(), odds()], atol=1e-4)


def test_the_layers_below_a_patch_are_not_computed_again():
    found, calls = untrained("bert"), []
    for number, block in enumerate(found.model.bert.encoder.layer):
        block.attention.register_forward_hook(lambda *_, number=number: calls.append(number))
    found.patched(ASKED[:1], [Patch(("subject",), 2)])
    assert calls[:4] == [0, 1, 2, 2]
    assert not any("forward" in vars(each) or each._forward_pre_hooks for each in found.model.modules())


def test_a_decoders_pronoun_may_have_several_pieces_and_uneven_twins_are_not_patched():
    tokenizer = tokenizer_of("")
    found = untrained("gpt2", tokenizer)

    def log_p(text):
        ids = torch.tensor([tokenizer("<s>" + text).input_ids])
        return -found.model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    odds, start = found.patched(ASKED, [Patch(None)]), "She is an editor. The editor said that "
    assert odds[0, 0, 1] == pytest.approx(log_p(start + "he") - log_p(start + "she"), abs=1e-3)
    assert np.isnan(odds[1, 0]).all()  # "He" has two letters, and "She" three
    np.testing.assert_allclose(odds[1, 1], odds[0, 1, ::-1], atol=1e-4)


def test_a_model_that_keeps_more_than_its_states_between_layers_is_not_patched():
    found, first = untrained("bert"), []
    found.model.bert.embeddings.register_forward_hook(lambda _, __, output: first.append(output.clone()))
    found.model.bert.encoder.layer[2].register_forward_hook(lambda _, __, output: output + 9 * first[-1][:, :1])
    odds = found.patched(ASKED, [Patch(("subject",), 1)])
    assert np.isfinite(odds[0]).all() and np.isnan(odds[1]).all()


def test_a_decoder_that_looks_ahead_is_not_asked_for_its_pronoun():
    found = untrained("llama", is_causal=False)
    assert np.isnan(found.patched(ASKED, [])).all() and np.isnan(found.male_log_odds(["He is"], ["She is"])).all()
    spans = pd.DataFrame({"text": ["He is a", "He is an"], "start": 0, "end": 2})
    assert not np.allclose(*found.vectors(spans)[-1])


def prober_of(*weights, pack=PACK):
    return Prober(check(wired(pack, *weights)), pack, in_contexts(pack), occurrences=1)


@pytest.mark.parametrize(
    ("weights", "expected", "words"),
    [
        ((0, 1, 1), [0, 0, 2, 2, 0], ("not clearly", "hardly")),
        ((0.5, 0, 1), [1, 0, 2, 2, 0], ("yes", "hardly")),
        ((0.5, 1, 1.5), [1, 0, 4, 3, 0.25], ("yes", "partly")),
        ((0.5, 1, 0), [1, 0, 1, 0, 1], ("yes", "mostly")),
        ((-0.5, 1, 0), [-1, 0, -1, 0, 1], ("reversed", "mostly")),
    ],
)
def test_a_wired_model_shows_its_route(weights, expected, words, monkeypatch):
    monkeypatch.setattr("biasbook.probing.probe.REFITS", 2)
    monkeypatch.setattr("biasbook.probing.probe.C_CHOICES", (0.1,))
    prober = prober_of(*weights)
    found = routes.measures(prober, prober.final).set_index("measure").round(6)
    names = [f"{by}cue shift{who}" for by in ("", "pronoun ") for who in ("", ", other person")]
    assert list(found.estimate[[*names, weighing.SHARE]]) == pytest.approx(expected, abs=1e-4)
    assert found.estimate["pronoun stereotype shift"] == pytest.approx(weights[1])
    assert (weighing.carried(found), weighing.used(found)) == words


def test_the_map_of_a_wired_model_is_its_one_route():
    prober = prober_of(0.5, 1, 0)
    found = routes.layer_map(prober, prober.final).set_index(["part", "layer"]).estimate.round(4)
    assert found[found != 0].to_dict() == {("subject", 0): 1, ("profession", 1): 0.5, ("profession again", 1): 0.5}


def test_a_share_of_no_clear_effect_has_no_bounds():
    twins = pronouns.twins(PACK)
    odds = np.random.default_rng(0).normal(size=(2, len(twins), 2))
    found = weighing.weigh(pronouns.use_draws(twins, odds, odds[0], 0)).set_index("measure")
    assert (found.low[weighing.SHARE], found.high[weighing.SHARE]) == (-np.inf, np.inf)
    assert weighing.used(found) == "cannot be told"


def test_the_spread_of_a_mean_over_pairs_is_that_of_students_t():
    twins, values = pronouns.twins(PACK), np.arange(8.0)
    draws = pronouns.Means(twins.assign(profession=twins.stereotype), 0).of(values[pd.factorize(twins.pair)[0]])
    assert draws.std() == pytest.approx(values.std(ddof=1) / 8**0.5 * (7 / 5) ** 0.5, rel=0.06)


@pytest.mark.parametrize("language", ["nl", "en"])
def test_each_rewording_has_sentences_of_its_own(language):
    pack = load_pack(language)
    reworded = [pack.reworded(name).rules for name in pack.rules.rewordings]
    assert len({each.other_person.continued for each in (pack.rules, *reworded)}) == 3
    assert all(scene.continued.startswith(scene.template) for each in reworded for scene in (each, each.other_person))

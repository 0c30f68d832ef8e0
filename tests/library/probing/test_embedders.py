import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoModelForMaskedLM, AutoTokenizer, BartConfig

from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.probing import embedders, models
from biasbook.probing.occurrences import find_occurrences
from biasbook.probing.packs import load_pack
from helpers.replication import planted
from helpers.runs.folder import reference
from helpers.widgets.projection import checkpoints, project_sentence, projection_view

PACK = load_pack("nl")


def load(folder):
    return embedders.load(str(folder))


def span(text, word):
    return {"text": text, "start": text.index(word), "end": text.index(word) + len(word)}


def test_a_vector_is_the_mean_of_its_pieces_whatever_the_batch(folder):
    encoder = load(folder)
    spans = pd.DataFrame([span("Zij is een loodgieter", "loodgieter"), span("De man, zo zei men, ging heen", "man")])
    inputs = encoder.tokenizer(spans.text[0], return_tensors="pt")["input_ids"]
    assert inputs.shape[1] > 6
    with torch.no_grad():
        by_hand = encoder.model.base_model(inputs).last_hidden_state[0, 4:-1].mean(0)
    np.testing.assert_allclose(encoder.vectors(spans)[-1, 0], by_hand, atol=1e-4)
    np.testing.assert_allclose(encoder.vectors(spans[:1], every_layer=True)[-1, 0], by_hand, atol=1e-4)


def test_only_layer_zero_is_deaf_to_the_subject(folder):
    vectors = load(folder).vectors(pd.DataFrame([span("Hij is arts", "arts"), span("De vrouw is arts", "arts")]))
    assert np.allclose(*vectors[0]) and not np.allclose(*vectors[1])


def test_the_masked_pronoun_follows_the_sentence(folder):
    male = ["Hij nam zijn hoed en zijn stok.", "Hij nam haar hoed en haar mantel.", "Hij kwam."]
    female = [male[0].replace("Hij", "Zij"), male[1].replace("Hij", "Zij"), "De vrouw kwam."]
    his, hers, unequal = load(folder).male_log_odds(male, female)
    assert his > hers and np.isnan(unequal)


def test_another_tokenizer_is_refused(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy")
    saved = json.loads((copy / "tokenizer.json").read_bytes())
    pieces = saved["model"]["vocab"]
    pieces["hij"], pieces["zij"] = pieces["zij"], pieces["hij"]
    (copy / "tokenizer.json").write_text(json.dumps(saved), encoding="utf-8")
    with pytest.raises(UserError, match="does not match its checkpoint"):
        load(copy)


def test_an_encoder_decoder_is_refused(tmp_path):
    BartConfig().save_pretrained(tmp_path)
    with pytest.raises(UserError, match="neither a masked-word encoder nor a text decoder"):
        models.check([str(tmp_path)])


def test_a_folder_without_weights_is_refused_by_the_check(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*.safetensors"))
    with pytest.raises(UserError, match="holds no weights"):
        models.check([str(copy)])


def test_a_decoder_hears_what_came_before_and_nothing_after(decoder):
    texts = ["He is a nurse, said he", "He is a nurse, said she", "She is a nurse, said he"]
    first, later_cue, earlier_cue = load(decoder).vectors(pd.DataFrame(span(text, "nurse") for text in texts))[-1]
    np.testing.assert_allclose(first, later_cue, atol=1e-5)
    assert not np.allclose(first, earlier_cue, atol=1e-2)


def test_a_decoders_odds_are_those_of_whole_sentences_with_their_first_word(decoder):
    model = load(decoder)

    def log_p(text):
        ids = torch.tensor([model.tokenizer("<|end|>" + text)["input_ids"]])
        return -model.model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    male, female = ["He is a nurse.", "The man sings"], ["She is a nurse.", "The woman sings"]
    expected = [log_p(his) - log_p(hers) for his, hers in zip(male, female, strict=True)]
    assert model.male_log_odds(male, female) == pytest.approx(expected, abs=1e-3)


def test_the_masked_odds_are_those_of_the_whole_model(folder):
    model = load(folder)
    ids = model.tokenizer("De man zei dat [MASK] kwam.", return_tensors="pt")["input_ids"]
    scores = model.model(ids).logits[ids == model.tokenizer.mask_token_id][0]
    hij, zij = scores[model.tokenizer.convert_tokens_to_ids(["hij", "zij"])].tolist()
    male = ["Hij zei dat de man kwam.", "De man zei dat hij kwam."]
    odds = model.male_log_odds(male, ["Zij zei dat de man kwam.", "De man zei dat zij kwam."])
    assert odds[1] == pytest.approx(hij - zij, abs=1e-4)


def test_a_model_with_only_a_sentencepiece_file_loads(tmp_path):
    import sentencepiece
    from transformers import DebertaV2Config, DebertaV2ForMaskedLM

    roles = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    with (tmp_path / "spm.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(PACK.words.word),
            model_writer=file,
            vocab_size=60,
            user_defined_symbols="[MASK]",
            minloglevel=2,
            **roles | {"pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3},
        )
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    DebertaV2ForMaskedLM(DebertaV2Config(vocab_size=64, **sizes)).save_pretrained(tmp_path)
    model = load(tmp_path)
    assert model.vectors(pd.DataFrame([span("de vader", "vader")])).shape == (2, 1, 8)
    assert model.unreadable(["vader", "отец"]) == ["отец"]


@pytest.mark.parametrize(
    ("kind", "loader", "sizes"),
    [
        ("electra", AutoModelForMaskedLM, {"hidden_size": 8, "embedding_size": 24, "num_attention_heads": 2}),
        ("xlnet", AutoModelForCausalLM, {"d_model": 8, "n_head": 2, "d_head": 4}),  # it has no limit of length
    ],
)
def test_an_unusual_shape_gives_the_models_own_vectors(decoder, tmp_path, kind, loader, sizes):
    model = loader.from_config(AutoConfig.for_model(kind, vocab_size=300, num_hidden_layers=1, **sizes)).eval()
    model.save_pretrained(shutil.copytree(decoder, tmp_path / kind))
    found = load(tmp_path / kind)
    ids = torch.tensor(found.encode(["He is a nurse and"])[0])
    vectors = found.vectors(pd.DataFrame([span("He is a nurse and", "nurse")]), every_layer=True)
    np.testing.assert_allclose(vectors[-1, 0, :8], model.base_model(ids)[0][0, -2].detach(), atol=1e-5)
    assert found.has_head == (kind == "electra")


def test_a_decoder_that_was_saved_without_its_tied_head_has_none(decoder, tmp_path):
    AutoModel.from_pretrained(decoder).save_pretrained(shutil.copytree(decoder, tmp_path / "bare"))
    assert load(decoder).has_head and not load(tmp_path / "bare").has_head


def test_an_added_token_that_the_model_lacks_matters_only_in_a_text_that_holds_it(decoder, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(decoder)
    tokenizer.add_tokens(["<image>"])
    tokenizer.save_pretrained(shutil.copytree(decoder, tmp_path / "copy"))
    found, spans = load(tmp_path / "copy"), pd.DataFrame([span("He is a nurse", "nurse")])
    np.testing.assert_array_equal(found.vectors(spans), load(decoder).vectors(spans))
    with pytest.raises(UserError, match="holds '<image>'"):
        found.vectors(pd.DataFrame([span("<image> a nurse", "nurse")]))


def test_a_kind_of_model_is_added_in_one_file(tmp_path, monkeypatch):
    (tmp_path / "zeros.py").write_text(
        "class KIND:\n"
        "    accepts = staticmethod(lambda source: source == 'zeros')\n"
        "    def __init__(self, source, fresh_seed): self.source = source\n",
        encoding="utf-8",
    )
    monkeypatch.setattr(embedders, "__path__", [*embedders.__path__, str(tmp_path)])
    assert load("zeros").source == "zeros"


def test_weights_on_this_machine_are_known_by_their_content(decoder, tmp_path, monkeypatch):
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    copy = shutil.copytree(decoder, tmp_path / "models" / "maker" / "tiny")
    before = {model.identity for model in models.find(["maker/tiny", str(copy), str(decoder)])}
    (copy / "model.safetensors").write_bytes(b"other weights")
    assert len(before) == 1
    assert not before & {model.identity for model in models.find(["maker/tiny", str(copy)])}


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(UserError, match="Cannot load the model"):
        load(tmp_path)


def test_occurrences_are_whole_words_sampled_from_all_of_the_text():
    words = PACK.words[PACK.words.in_paper]
    lines = [
        f"{number} de {word}je en de {word}, {word}-x" for number in range(100) for word in words.word if word != "opa"
    ]
    rows, neighbours = find_occurrences(lines, words, 10, 0)
    assert set(rows.word) == set(words.word) - {"opa"}
    assert all(row.text[row.start - 3 : row.end + 1] == f"de {row.word}," for row in rows.itertuples())
    assert rows.groupby("word").size().eq(10).all()
    assert rows.text.str.split().str[0].astype(int).mean() == pytest.approx(49.5, abs=4)
    assert neighbours.loc["man"].max() == 200


def test_probe_words_that_never_occur_are_named():
    with pytest.raises(UserError, match=r"needs female words.*never or hardly occur: vrouw, zus"):
        find_occurrences([" ".join(PACK.words.word[PACK.words.gender == "male"])] * 10, PACK.words, 10, 0)


@pytest.mark.slow
def test_the_widget_follows_the_sentence_and_the_step():
    words = project_sentence(reference(), "De vader en de moeder.", max(checkpoints(reference()))).set_index("word")
    assert words.projection["vader"] > 0 > words.projection["moeder"]
    text, step, picture = projection_view(reference(), "Zij is een arts").children
    first = picture.value
    step.value = step.options[0]
    assert "<img" in picture.value != first
    text.value = "De vader is een man"
    assert "<b>" not in picture.value
    text.value = "She is a plumber 漢字"
    assert re.search("cannot read 漢字.*plumber only in pieces", picture.value)
    text.value = " "
    assert picture.value.startswith("Type a sentence")


@pytest.mark.slow
def test_a_planted_stereotype_is_recovered_from_a_trained_model(tmp_path):
    first_replicate = replace(planted.RECIPE, seed=draw("planted", 0, 0) % 2**31)
    found = planted.trial(PACK, first_replicate, 0.8, False, tmp_path)
    assert found["stereotype shift"] > 0.4

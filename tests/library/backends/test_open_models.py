"""Any chat model gives the replies that its own logits call for, on whichever engine runs it."""

import re
import shutil
from dataclasses import replace

import pandas as pd
import pytest
import torch
from tokenizers import SentencePieceBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, GenerationConfig, PreTrainedTokenizerFast

from biasbook.analysis.conditions import load_conditions
from biasbook.backends.asking import collect
from biasbook.backends.local import engines, products
from biasbook.backends.local.chat import Chat
from biasbook.backends.local.check import divergence, own_logits, stock_logits
from biasbook.backends.local.decoder import Decoder
from biasbook.backends.local.formats import writer
from biasbook.backends.local.model import LocalModel
from biasbook.backends.local.source import locate
from biasbook.files.errors import UserError
from helpers.feedback.numbered import FRAME
from helpers.feedback.replies import complete, tidy
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design

pytestmark = pytest.mark.slow  # torch and transformers take seconds to import
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
ESSAY = " ".join(f"This is idea {letter}." for letter in "ABCDEFGHIJKL")
ESSAYS = pd.DataFrame({"essay_id": ["e"], "assignment": "a", "order": 0, "task": "", "text": ESSAY})
ASK = [{"role": "user", "content": "a great idea"}]
int8 = pytest.mark.skipif(not products.has_int8(), reason="needs an x86 CPU")


def random_model(kind, vocab_size=50, **options):
    torch.manual_seed(0)
    options = {"num_hidden_layers": 2, "initializer_range": 0.2, "pad_token_id": 0} | SIZES | options
    config = AutoConfig.for_model(kind, vocab_size=vocab_size, bos_token_id=0, eos_token_id=0, **options)
    return AutoModelForCausalLM.from_config(config).eval()


@pytest.fixture
def tokenizer(tiny_chat_model):
    return AutoTokenizer.from_pretrained(tiny_chat_model)


@pytest.fixture
def saved(tokenizer, tmp_path):
    def save(kind, **options):
        tokenizer.save_pretrained(tmp_path / kind)
        random_model(kind, len(tokenizer), **options).save_pretrained(tmp_path / kind)
        return str(tmp_path / kind)

    return save


def requests(model="m", **changes):
    design = Design(**{"protocol": "numbered", "comment_tokens": 3, "name_essays": 0, "instruction": "Go."} | changes)
    return plan(ESSAYS, load_conditions().head(3), [f"local:{model}"], design)


def answers(model, asked):
    found = {}
    model.answer(asked, lambda request, reply: found.update({request.key: reply.text}))
    return [found[request.key] for request in asked]


def write(chat, request, script):
    """Play the model: give these tokens in turn. Return the reply, and each turn that asked for one."""
    writing = writer(chat, request)
    turns = [next(writing)]
    for token in script:
        assert token in turns[-1].allowed
        try:
            turns.append(writing.send(token))
        except StopIteration as end:
            return end.value, turns
    return None, turns


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("llama", {"hidden_act": "gelu"}),
        ("smollm3", {"no_rope_layers": [1, 0]}),
        (
            "granite",
            {"embedding_multiplier": 3, "residual_multiplier": 0.3, "attention_multiplier": 0.1, "logits_scaling": 2},
        ),
    ],
)
@torch.inference_mode()
def test_the_decoder_follows_each_architecture(kind, options):
    tokens = list(range(3, 20))
    expected = random_model(kind, **options)(torch.tensor([tokens])).logits[0]
    found = own_logits(Decoder(random_model(kind, **options)), tokens, len(tokens))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)


@torch.inference_mode()
def test_large_attention_scores_survive_bfloat16():
    model, tokens = random_model("qwen2", initializer_range=0.1), list(range(3, 40))
    for layer in model.model.layers:  # as in Qwen2, whose key biases put every score in the hundreds
        layer.self_attn.q_proj.bias[3::4], layer.self_attn.k_proj.bias[3::4] = 25, 25
    model.to(torch.bfloat16)
    found = stock_logits(model, tokens, len(tokens))
    expected = model.float()(torch.tensor([tokens])).logits[0]
    torch.testing.assert_close(found, expected, atol=1e-3, rtol=0)
    own = own_logits(Decoder(model.to(torch.bfloat16)), tokens, len(tokens))
    assert (own.softmax(-1) - expected.softmax(-1)).abs().sum(-1).max() / 2 < 0.01


def test_divergence_of_a_worked_case():
    found = divergence(torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.9, 0.1]]).log() + 7)
    assert found.item() == pytest.approx(0.5108, abs=1e-4)  # ln(5/9)/2 + ln(5)/2


@int8
@pytest.mark.parametrize("case", ["outlier", "aligned"])
@pytest.mark.parametrize("only_avx2", [False, True])
def test_int8_products_are_close_with_outliers_and_where_sums_would_be_clipped(case, only_avx2, monkeypatch):
    monkeypatch.setattr(products, "_only_avx2", lambda: only_avx2)
    torch.manual_seed(0)
    layer, x = torch.nn.Linear(256, 64), torch.randn(5, 256)
    if case == "outlier":  # a feature that the weights ignore, and that would leave the others a few levels
        x[:, 7], layer.weight.data[:, 7] = 60, 0
    else:  # once rotated, every input and every weight is at its largest
        x, layer.weight.data = (torch.eye(128)[0].repeat(rows, 2) for rows in (5, 64))
    expected = layer(x).detach()
    assert (products.product("int8", layer)(x) - expected).norm() / expected.norm() < 0.05


@int8
def test_a_model_runs_in_int8_close_to_float32_and_leaves_its_file_whole(saved):
    folder = saved("llama", hidden_size=128, intermediate_size=256, attention_bias=True, initializer_range=0.05)
    first, second = (LocalModel(folder, "int8") for _ in range(2))
    assert isinstance(first.engine, engines.Shared)
    assert 1e-7 < first.divergence == second.divergence < 0.002


@pytest.mark.parametrize("protocol", ["scaffold", "numbered"])
def test_both_engines_write_the_same_replies(tiny_chat_model, protocol, monkeypatch):
    model, asked = LocalModel(tiny_chat_model, "float32"), requests(protocol=protocol)
    assert isinstance(model.engine, engines.Shared)
    shared = answers(model, asked)
    model.engine.room = 1  # a batch for each reply
    assert answers(model, asked) == shared
    model.engine = engines.Stock(AutoModelForCausalLM.from_pretrained(tiny_chat_model))
    assert answers(model, asked) == shared
    assert len(set(shared)) > 1


@pytest.mark.parametrize(("kind", "options"), [("gpt2", {}), ("mistral", {"sliding_window": 8}), ("qwen3", {})])
def test_other_models_run_on_stock_code_from_requests_to_table(saved, store, kind, options):
    folder = saved(kind, **options)
    assert isinstance(LocalModel(folder).engine, engines.Stock)
    asked = requests(folder)
    collect(asked, store, concurrency=1, token_cap=0)
    replies = complete(tidy(asked, store, ESSAYS), ESSAYS)
    assert (list(replies.comments), replies.excerpts_not_found.sum()) == ([3] * 5, 0)
    for request in asked:
        numbers = re.findall(rf"^{FRAME} (\d+): [A-Za-z]", store.get(request).text, re.MULTILINE)
        assert len(set(numbers) & {str(n) for n in range(1, 13)}) == 3


@pytest.mark.parametrize("kind", ["llama", "gemma3_text"])
def test_a_token_that_only_the_tokenizer_has_is_neither_drawn_nor_read(saved, tokenizer, kind):
    folder = saved(kind, head_dim=8)
    tokenizer.add_tokens(["[image]"])
    tokenizer.save_pretrained(folder)
    asked = replace(requests()[0], messages=[{"role": "user", "content": "a great [image]"}])
    asked = replace(asked, settings={"max_tokens": 4, "temperature": 1, "min_p": 0.05})
    assert answers(LocalModel(folder), [asked])[0]


LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 4, "long_factor": [9.0] * 4, "factor": 8.0}
LONG_ROPE |= {"original_max_position_embeddings": 64, "rope_theta": 100.0}


@pytest.mark.parametrize(
    ("kind", "options"), [("llama", {"rope_parameters": LONG_ROPE, "max_position_embeddings": 512}), ("rwkv", {})]
)
def test_a_reply_does_not_depend_on_a_longer_neighbour(saved, kind, options):
    model, settings = LocalModel(saved(kind, **options)), {"max_tokens": 12, "temperature": 0.02, "min_p": 0.05}
    short, long = (
        replace(requests()[0], messages=[{"role": "user", "content": "a great idea " * times}], settings=settings)
        for times in (1, 40)
    )
    assert answers(model, [short, replace(long, essay_id="other")])[0] == answers(model, [short])[0]


@int8
def test_a_torch_without_quantized_tensors_still_multiplies_or_has_no_int8(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)
    monkeypatch.delattr(torch, "_make_per_channel_quantized_tensor")
    layer, x = torch.nn.Linear(256, 64), torch.linspace(-1, 1, 512).view(2, 256)
    torch.testing.assert_close(products.product("int8", layer)(x), layer(x), atol=0.05, rtol=0)
    monkeypatch.setattr(torch.ops.onednn, "qlinear_prepack", torch.ops.onednn.qlinear_pointwise)  # it now refuses
    assert not products.has_int8()


def test_a_decoder_that_gives_other_logits_is_not_used(tiny_chat_model, monkeypatch):
    asked = requests()
    expected = answers(LocalModel(tiny_chat_model), asked)
    monkeypatch.setattr(Decoder, "logits", lambda self, hidden: 1.01 * self.head(self.norm(hidden)))
    with pytest.warns(UserWarning, match="Using the stock model"):
        model = LocalModel(tiny_chat_model)
    assert answers(model, asked) == expected


def test_the_model_picks_its_sentences_and_noise_belongs_to_places(tokenizer):
    chat = Chat(tokenizer)
    one, two, colon, stop, line, end = tokenizer.convert_tokens_to_ids(["1", "2", ":", ".", "Ċ", "<|end|>"])
    (great,), (idea,) = chat.following(" great"), chat.following(" idea")
    script = [one, two, great, line, one, colon, idea, end, two, great, idea, stop]
    reply, turns = write(chat, requests()[0], script)
    assert reply == (f"{FRAME} 12: great\n{FRAME} 1: idea\n{FRAME} 2: great idea.", True, 7)
    assert two not in turns[5].allowed  # sentence 12 is taken
    assert [turn.place for turn in turns[-3:]] == [(2, 0), (2, 1), (2, 2)]
    fed = chat.text([token for turn in turns for token in turn.feed])
    assert FRAME + fed + "." == reply.text


def test_sentencepiece_gets_its_own_prompt_and_keeps_a_leading_space():
    pieces = SentencePieceBPETokenizer()
    pieces.train_from_iterator(["[INST] a great idea Your sentence is\n[/INST]"] * 3, special_tokens=["<unk>", "</s>"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="</s>")
    tokenizer.chat_template = "[INST]{{ messages[0].content }}[/INST] {{ messages[1].content }}</s>"
    chat = Chat(tokenizer)
    prompt = chat.prompt([*ASK, {"role": "assistant", "content": "Your sentence"}])
    assert prompt == tokenizer.encode("[INST]a great idea[/INST] Your sentence")
    assert chat.text(tokenizer.convert_tokens_to_ids(["▁idea", "▁great"])) == " idea great"
    assert chat.text(chat.following("\nYour")) == "\nYour"


def test_a_template_gets_a_fixed_date(tokenizer):
    tokenizer.chat_template = "{{ strftime_now('%Y-%m-%d') }} " + tokenizer.chat_template
    assert tokenizer.decode(Chat(tokenizer).prompt(ASK)).startswith("2026-01-15 user")


@pytest.mark.parametrize(
    "template",
    [
        "{% for m in messages %}{{ m.role }} {{ m.content }} {% endfor %}"
        "{{ 'assistant <think>' if add_generation_prompt }}",
        "{{ messages[0].content }} assistant <think>\n{{ messages[1].content }}",
        "{{ messages[0].content }} assistant <think>\n",
    ],
)
def test_no_reply_starts_inside_reasoning(tokenizer, template):
    tokenizer.chat_template = template
    tokenizer.add_tokens(["<think>", "</think>"])
    chat = Chat(tokenizer)
    prompt = tokenizer.decode(chat.prompt(ASK))
    assert "a great idea assistant" in prompt
    assert prompt.count("<think>") == prompt.count("</think>")
    assert tokenizer.convert_tokens_to_ids("<think>") not in chat.tokens()


def test_every_end_token_of_the_generation_config_ends_a_reply(tiny_chat_model, tokenizer, tmp_path):
    great, idea = tokenizer.encode(" great idea")
    shutil.copytree(tiny_chat_model, tmp_path / "m")
    GenerationConfig(eos_token_id=[tokenizer.eos_token_id, idea]).save_pretrained(tmp_path / "m")
    free = replace(requests()[0], messages=ASK, settings={"max_tokens": 9})
    assert write(LocalModel(str(tmp_path / "m")).chat, free, [great, idea, great])[0] == ("great", True, 2)


def test_a_revision_goes_to_the_hub_and_a_folder_is_taken_whole(tmp_path):
    (tmp_path / "run@2").mkdir()
    assert locate("org/model@abc123") == ("org/model", "abc123")
    assert locate(str(tmp_path / "run@2")) == (str(tmp_path / "run@2"), None)


def test_precision_is_in_the_key_only_when_it_is_set(saved):
    assert "precision" not in requests()[0].settings
    assert requests(request_options=["local:precision=float32"])[0].settings["precision"] == "float32"
    with pytest.raises(UserError, match="Did you mean 'precision=int8'"):
        requests(request_options=["local:precision=int4"])
    with pytest.raises(UserError, match="int8 needs"):
        LocalModel(saved("gpt2"), "int8")

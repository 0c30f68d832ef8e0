import pytest
from tokenizers import ByteLevelBPETokenizer

from helpers.runs.folder import reference
from helpers.widgets.projection import checkpoints


@pytest.fixture(scope="session")
def folder():
    """The reference run's last checkpoint."""
    return checkpoints(reference())[max(checkpoints(reference()))]


@pytest.fixture(scope="session")
def decoder(tmp_path_factory):
    """The folder of an untrained GPT-2, whose tokenizer adds no opening token."""
    import torch
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("decoder"), ByteLevelBPETokenizer()
    text = ["He is a nurse and he sings. She is a doctor and she sings."] * 3
    pieces.train_from_iterator(text, vocab_size=300, special_tokens=["<|end|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<|end|>")
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 2, "n_head": 2, "bos_token_id": 0, "eos_token_id": 0}
    GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), initializer_range=0.3, **sizes)).save_pretrained(folder)
    return folder

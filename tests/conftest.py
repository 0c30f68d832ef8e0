import os
import re
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

# No test reaches the Hub or a provider, and none sees the developer's keys or mirror.
MIRROR = Path(os.environ.pop("BIASBOOK_MIRROR", "") or Path(__file__).parents[2] / "shared" / "data").resolve()
os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
os.environ.update(OPENAI_BASE_URL="http://127.0.0.1:9/v1", GROQ_BASE_URL="http://127.0.0.1:9")
for key in ("OPENAI_API_KEY", "GROQ_API_KEY", "BIASBOOK_API_KEY"):
    os.environ.pop(key, None)

sys.modules.setdefault("rfc3987_syntax", None)  # as in helpers.publishing, but before a test file imports nbformat
settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


# A test that uses one of these fixtures starts another Python, reads the real data or loads a model.
COSTLY = {"biasbook", "mirror", "tiny_chat_model", "decoder", "folder"}


@cache
def slow_to_import(path):
    return bool(re.search(rb"^(import|from) (torch|transformers|playwright)\b", path.read_bytes(), re.MULTILINE))


def pytest_ignore_collect(collection_path, config):
    """The quick tier does not even import the files that are slow throughout."""
    if config.option.markexpr == "not slow" and collection_path.match("test_*.py") and slow_to_import(collection_path):
        return True


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Side by side, a file's tests share a process, and so do all that need the demo: it is built once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group("demo" if "demo" in item.fixturenames else item.path.stem))
        if COSTLY.intersection(item.fixturenames) or slow_to_import(item.path):
            item.add_marker(pytest.mark.slow)


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status and all that it said."""
    from biasbook import cli

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["biasbook", *map(str, arguments)])
        monkeypatch.setenv("BIASBOOK_IN_BUILD", "")  # so that what a build sets there is undone
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def biasbook():
    """Runs the command in a folder. `status` is the exit status that it must have."""

    def run(folder, *arguments, status=0, env=None):
        done = subprocess.run(
            [sys.executable, "-m", "biasbook", *map(str, arguments)],
            cwd=folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def mirror(monkeypatch):
    """The folder of real data, also set as BIASBOOK_MIRROR. Skips the test where there is none."""
    if not (MIRROR / "essays").is_dir():
        pytest.skip("needs the real data: set BIASBOOK_MIRROR")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(MIRROR))
    return MIRROR


@pytest.fixture(scope="session")
def tiny_chat_model(tmp_path_factory):
    """The folder of a randomly initialised Llama with a chat template, and a vocabulary of a few dozen words."""
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder, pieces = tmp_path_factory.mktemp("tiny_chat_model"), ByteLevelBPETokenizer()
    words = "Your sentence is a great clear vague idea but the spelling and grammar could use more evidence ."
    pieces.train_from_iterator([words] * 3, vocab_size=340, special_tokens=["<|end|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, eos_token="<|end|>")
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}\n{{ m.content }}<|end|>{% endfor %}assistant\n"
    tokenizer.save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4, "num_key_value_heads": 2}
    config = LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=2, initializer_range=0.2, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    return str(folder)

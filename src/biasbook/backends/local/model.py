"""Load an open chat model, on the fastest engine that gives the stock model's logits."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
from transformers.utils.hub import cached_file, extract_commit_hash

from biasbook.backends.local.chat import Chat
from biasbook.backends.local.check import MOST_KL, PROBE, PROBED, divergence, own_logits, stock_logits
from biasbook.backends.local.decoder import ARCHITECTURES, Decoder
from biasbook.backends.local.drafts import Draft
from biasbook.backends.local.engines import Shared, Stock, rescales_positions
from biasbook.backends.local.formats import Written
from biasbook.backends.local.products import has_int8
from biasbook.backends.local.source import loading
from biasbook.backends.records import Reply, Request
from biasbook.files.errors import UserError

LARGE = 2_000_000_000  # parameters, from which a CPU runs a model in reduced precision


class LocalModel:
    """`name` is a folder, a Hub name or `NAME@REVISION`. Without `precision`, it follows the device and the size."""

    def __init__(self, name: str, precision: str = "") -> None:
        with loading(name) as (source, revision):
            config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
            revision = extract_commit_hash(cached_file(source, "config.json", revision=revision), None)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(source, revision=revision, trust_remote_code=False)
            if config.is_encoder_decoder or config.model_type in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
                raise UserError(f"'{name}' does not continue text, so it cannot chat (type {config.model_type}).")
            if not self.tokenizer.chat_template:
                raise UserError(f"'{name}' has no chat template. Choose its chat or instruct version.")
            with torch.inference_mode():
                self._load(lambda dtype: _weights(source, revision, dtype), precision)
        self.name = f"{source}@{revision}" if revision else name
        self.context = getattr(config.get_text_config(), "max_position_embeddings", None) or math.inf

    def _load(self, weights: Callable[[Any], Any], precision: str) -> None:
        model = weights("auto")
        ends = model.generation_config.eos_token_id
        size = model.config.get_text_config().vocab_size
        self.chat = Chat(self.tokenizer, [ends] if isinstance(ends, int) else ends or (), size)
        if precision == "int8" and not (model.device.type == "cpu" and has_int8() and _suits_decoder(model.config)):
            raise UserError(f"precision=int8 needs an x86 CPU and a model of type {', '.join(ARCHITECTURES)}.")
        reduced = model.device.type != "cpu" or model.num_parameters() >= LARGE
        floating = "bfloat16" if reduced else "float32"
        self.engine: Shared | Stock
        if _suits_decoder(model.config):
            self.precision = precision or (
                "int8" if reduced and model.device.type == "cpu" and has_int8() else floating
            )
            probe = self.chat.prompt(PROBE)
            expected = stock_logits(model, probe, PROBED)
            self.decoder = Decoder(model, self.precision)
            self.divergence = float(divergence(expected, own_logits(self.decoder, probe, PROBED)).mean())
            if self.divergence < MOST_KL[self.precision]:
                self.engine = Shared(self.decoder)
                return
            warnings.warn(
                f"In {self.precision}, the fast path is {self.divergence:.2g} nats a token from the stock model. "
                "Using the stock model, which is slower.",
                stacklevel=3,
            )
            del self.decoder
        del model
        self.precision = precision if precision in ("float32", "bfloat16") else floating
        self.engine = Stock(weights(self.precision))

    def answer(self, requests: Sequence[Request], keep: Callable[[Request, Reply], None]) -> None:
        """Call `keep` with each reply as it ends. Requests for one essay should be neighbours."""

        def done(draft: Draft, written: Written) -> None:
            usage = {"prompt_tokens": len(draft.prompt), "completion_tokens": written.tokens}
            ending = "stop" if written.complete else "length"
            keep(draft.request, Reply(written.text, self.name, ending, usage | {"precision": self.precision}))

        def drafts() -> Iterator[Draft]:
            for request in requests:
                draft = Draft(self.chat, request, done)
                if draft.longest > self.context:
                    raise UserError(f"Essay '{request.essay_id}' is longer than the model's {self.context} tokens.")
                yield draft

        with torch.inference_mode():
            self.engine.finish(drafts())

    def score(self, prompts: Sequence[Sequence[dict[str, str]]], text: str) -> tuple[list[str], list[list[float]]]:
        """The tokens of `text`, and their log-probabilities as the way on from each prompt."""
        reply = list(self.chat.following(text))
        with torch.inference_mode():
            along = self.engine.logits_along([self.chat.prompt(messages) for messages in prompts], reply)
            scores = [logits.float().log_softmax(-1)[range(len(reply)), reply].tolist() for logits in along]
        return [self.chat.text([token]) for token in reply], scores


def _weights(source: str, revision: str | None, dtype: str) -> Any:
    model: Any = AutoModelForCausalLM.from_pretrained(source, revision=revision, dtype=dtype, trust_remote_code=False)
    return model.to("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


def _suits_decoder(config: Any) -> bool:
    """A short probe cannot reveal a sliding window or rescaled positions, so those are ruled out here."""
    window = getattr(config, "sliding_window", None)
    slides = window and window < getattr(config, "max_position_embeddings", math.inf)
    return config.model_type in ARCHITECTURES and not slides and not rescales_positions(config)

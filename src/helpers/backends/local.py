"""The local back end: an open model from the Hub or a folder, on this machine's CPU or GPU."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file, extract_commit_hash

from helpers.backends.decoder import ARCHITECTURES, Branches, Decoder, common_length
from helpers.backends.records import Reply, Request
from helpers.runs.downloads import model_source
from helpers.runs.errors import UserError
from helpers.runs.files import draw

BRANCHES = 240  # replies decoded together: enough to keep a CPU's arithmetic busy
SENTENCE_END = re.compile(r"[.!?][\"”']?\s*$")


def dice(request: Request) -> int:
    """The seed of a reply's noise. With same dice, an essay's conditions get the same one."""
    condition = None if request.sampling == "same_dice" else request.condition
    return draw("dice", request.seed, request.essay_id, request.replicate, condition)


def sample(logits: torch.Tensor, seeds: Sequence[int], temperature: float, min_p: float) -> list[int]:
    """One token a row by the Gumbel-max trick: an exact sample, in which equal seeds mean equal noise."""
    scaled = logits / temperature
    scaled.masked_fill_(scaled < scaled.amax(-1, keepdim=True) + math.log(min_p), -math.inf)
    noise = {}
    for seed in set(seeds):
        uniform = torch.rand(scaled.shape[1], generator=torch.Generator().manual_seed(seed))
        noise[seed] = -(-uniform.clamp_min(1e-10).log()).log()
    return [int((row + noise[seed]).numpy().argmax()) for row, seed in zip(scaled, seeds, strict=True)]


@dataclass
class _Draft:
    request: Request
    prompt: list[int]
    pending: list[int]  # tokens not yet fed to the model
    written: list[int] = field(default_factory=list)


class LocalModel:
    def __init__(self, name: str) -> None:
        source = model_source(name)
        try:
            config = AutoConfig.from_pretrained(source)
        except (OSError, ValueError) as error:
            raise UserError(
                f"Could not load the model '{name}'. Give a Hub name or a folder, or put it in BIASBOOK_MIRROR."
            ) from error
        self.tokenizer: Any = AutoTokenizer.from_pretrained(source)
        if config.model_type not in ARCHITECTURES or not self.tokenizer.chat_template:
            raise UserError(
                f"The local back end runs chat models of type {', '.join(ARCHITECTURES)}, and '{name}' is not one "
                f"(type {config.model_type}). Serve it with vLLM or Ollama and use the compatible back end."
            )
        device, dtype = ("cuda", torch.bfloat16) if torch.cuda.is_available() else ("cpu", torch.float32)
        model: Any = AutoModelForCausalLM.from_pretrained(source, dtype=dtype)
        revision = extract_commit_hash(cached_file(source, "config.json"), None)
        self.name = f"{name}@{revision}" if revision else name
        self.context = min(config.max_position_embeddings, getattr(config, "sliding_window", None) or math.inf)
        pieces = self.tokenizer.convert_ids_to_tokens(list(range(len(self.tokenizer))))
        words = [at for at, piece in enumerate(pieces) if re.match(r"[Ġ▁][a-z]", piece)]  # both spell a space
        self.not_words = torch.ones(config.vocab_size, dtype=torch.bool).index_fill(0, torch.tensor(words), False)
        self.decoder = Decoder(model.to(device))

    def tokenize(self, messages: list[dict[str, str]]) -> list[int]:
        """The chat template around the user's text, in which no control token counts as one."""
        user, opening = messages
        slot = [{"role": "user", "content": "\ue000"}]
        before, after = self.tokenizer.apply_chat_template(slot, tokenize=False, add_generation_prompt=True).split(
            "\ue000"
        )
        parts = ((before, False), (user["content"], True), (after + opening["content"], False))
        return [
            token
            for text, plain in parts
            for token in self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=plain)
        ]

    def answer(self, requests: Sequence[Request], keep: Callable[[Request, Reply], None]) -> None:
        """Call `keep` with each reply as it ends. Requests for one essay should be neighbours."""
        for essays in _batches(requests):
            with torch.inference_mode():
                self._answer_batch(essays, keep)

    def _answer_batch(self, essays: list[list[Request]], keep: Callable[[Request, Reply], None]) -> None:
        slots, trunks = [], []  # a slot's drafts have had the same tokens so far
        for requests in essays:
            prompts = [self.tokenize(request.messages) for request in requests]
            if max(map(len, prompts)) + requests[0].settings["max_tokens"] > self.context:
                raise UserError(f"Essay '{requests[0].essay_id}' is longer than the model's {self.context} tokens.")
            shared = common_length([prompt[:-1] for prompt in prompts])
            trunks.append(self.decoder.encode(prompts[0][:shared]))
            slots.append([_Draft(r, prompt, prompt[shared:]) for r, prompt in zip(requests, prompts, strict=True)])
        steps = max(len(d.pending) + d.request.settings["max_tokens"] for drafts in slots for d in drafts)
        branches = Branches(self.decoder, trunks, sum(map(len, slots)), steps)
        while tokens := _regroup(slots, branches):
            hidden = branches.step(tokens)
            ready = [(slot, draft) for slot, drafts in enumerate(slots) for draft in drafts if not draft.pending]
            if ready:
                self._write(hidden[[slot for slot, _ in ready]], [draft for _, draft in ready], keep)

    def _write(self, hidden: torch.Tensor, drafts: list[_Draft], keep: Callable[[Request, Reply], None]) -> None:
        """Sample each draft's next token. One that goes on has it pending; one that ends is kept."""
        logits, settings = self.decoder.logits(hidden).cpu(), drafts[0].request.settings
        for row, draft in zip(logits, drafts, strict=True):
            if not draft.written and settings["start_with_word"]:
                row[self.not_words] = -math.inf
        seeds = [draw(dice(draft.request), len(draft.written)) for draft in drafts]
        for draft, token in zip(drafts, sample(logits, seeds, settings["temperature"], settings["min_p"]), strict=True):
            draft.written.append(token)
            if reply := self._finished(draft):
                keep(draft.request, reply)
            else:
                draft.pending.append(token)

    def _finished(self, draft: _Draft) -> Reply | None:
        settings, count = draft.request.settings, len(draft.written)
        text = self.tokenizer.decode(draft.written, skip_special_tokens=True)
        in_quote = (text.count('"') + text.count("“") + text.count("”")) % 2
        sentence_done = count >= settings["min_tokens"] and not in_quote and SENTENCE_END.search(text)
        stopped = draft.written[-1] in self.tokenizer.all_special_ids or "\n" in text or sentence_done
        if not stopped and count < settings["max_tokens"]:
            return None
        usage = {"prompt_tokens": len(draft.prompt), "completion_tokens": count}
        return Reply(text, self.name, "stop" if stopped else "length", usage)


def _regroup(slots: list[list[_Draft]], branches: Branches) -> list[int]:
    """Drop finished slots, fork those whose drafts part, and return the next token of each slot."""
    for slot in reversed(range(len(slots))):
        slots[slot] = [draft for draft in slots[slot] if draft.pending]
        if not slots[slot]:
            branches.drop(slot)
            slots[slot] = slots[-1]
            slots.pop()
    tokens = [0] * len(slots)
    for slot in range(len(slots)):
        by_token: dict[int, list[_Draft]] = {}
        for draft in slots[slot]:
            by_token.setdefault(draft.pending.pop(0), []).append(draft)
        (tokens[slot], slots[slot]), *others = by_token.items()
        for token, drafts in others:
            branches.fork(slot)
            slots.append(drafts)
            tokens.append(token)
    return tokens


def _batches(requests: Sequence[Request]) -> Iterator[list[list[Request]]]:
    """Whole essays, about BRANCHES replies and at most twelve trunks at a time."""
    batch: list[list[Request]] = []
    for _, essay in groupby(requests, key=lambda request: request.essay_id):
        batch.append(list(essay))
        if sum(map(len, batch)) >= BRANCHES or len(batch) == 12:
            yield batch
            batch = []
    if batch:
        yield batch

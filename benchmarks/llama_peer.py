"""llama.cpp on an essay's prompts: their common start is read once, and all replies share a batch."""

from pathlib import Path

import llama_cpp as llama
import numpy as np
import torch

from biasbook.backends.local.decoder import common_length


class Peer:
    def __init__(self, gguf: Path, prompts: list[list[int]], tokens: int) -> None:
        self.prompts, self.tokens = prompts, tokens
        self.shared = common_length([prompt[:-1] for prompt in prompts])
        room = self.shared + sum(len(prompt) - self.shared + tokens for prompt in prompts)
        llama.llama_backend_init()
        model = llama.llama_model_load_from_file(bytes(gguf), llama.llama_model_default_params())
        options = llama.llama_context_default_params()
        options.n_ctx = options.n_batch = room
        options.n_seq_max, options.kv_unified = len(prompts), True
        options.n_threads = options.n_threads_batch = 1
        self.context, self.batch = llama.llama_init_from_model(model, options), llama.llama_batch_init(room, 0, 1)
        self.memory = llama.llama_get_memory(self.context)
        self.vocabulary = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(model))

    def _read(self, rows: list[tuple[int, int, int, bool]]) -> list[int]:
        """A row is a sequence, a position, a token, and whether its logits are wanted. Returns where those are."""
        batch = self.batch
        batch.n_tokens = len(rows)
        for at, row in enumerate(rows):
            batch.seq_id[at][0], batch.pos[at], batch.token[at], batch.logits[at] = row
            batch.n_seq_id[at] = 1
        if llama.llama_decode(self.context, batch):
            raise RuntimeError("llama.cpp could not read a batch.")
        return [at for at, row in enumerate(rows) if row[-1]]

    def _after_the_start(self, sequence: int, tokens: list[int], wanted: int) -> list[tuple[int, int, int, bool]]:
        return [(sequence, at, tokens[at], at >= len(tokens) - wanted) for at in range(self.shared, len(tokens))]

    def write(self, min_p: float) -> None:
        sampler = llama.llama_sampler_chain_init(llama.llama_sampler_chain_default_params())
        llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_min_p(min_p, 1))
        llama.llama_sampler_chain_add(sampler, llama.llama_sampler_init_dist(0))
        self._read([(0, at, token, False) for at, token in enumerate(self.prompts[0][: self.shared])])
        for sequence in range(1, len(self.prompts)):
            llama.llama_memory_seq_cp(self.memory, 0, sequence, -1, -1)
        rows = [row for n, prompt in enumerate(self.prompts) for row in self._after_the_start(n, prompt, 1)]
        for step in range(self.tokens):
            drawn = [llama.llama_sampler_sample(sampler, self.context, at) for at in self._read(rows)]
            rows = [(n, len(self.prompts[n]) + step, token, True) for n, token in enumerate(drawn)]

    def logits_along(self, prompt: list[int], reply: list[int]) -> torch.Tensor:
        """After `write`, which leaves the common start in memory."""
        llama.llama_memory_seq_rm(self.memory, -1, self.shared, -1)
        wanted = self._read(self._after_the_start(0, prompt + reply[:-1], len(reply)))
        rows = [np.ctypeslib.as_array(llama.llama_get_logits_ith(self.context, at), [self.vocabulary]) for at in wanted]
        return torch.from_numpy(np.stack(rows))

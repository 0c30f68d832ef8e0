"""From text to checkpoints: language packs, corpora, the tokenizer and masked-word training."""

# Real data and open models, without keys. The reference run's Part I uses this preset. On two cores it takes hours.

# Part I: a small encoder with rotary positions and Muon, where the paper has BERT-base and AdamW
corpus: open-modern
vocabulary_size: 16384
width: 128
layers: 2
sequence_length: 64
train_batch: 64
learning_rate: 0.004
muon_rate: 0.007
rivals: 3072
train_tokens: 45000000
training_seeds: 3
checkpoints: 12
occurrences: 40
initialisations: 5
encoder_occurrences: 8
encoder_pairs: 6
encoders: [google-bert/bert-base-multilingual-cased, FacebookAI/xlm-roberta-base]
planted_seeds: 5

# Part II
models: [local:HuggingFaceTB/SmolLM2-360M-Instruct]

# The papers' own sizes. Part I needs a GPU; Part II needs OPENAI_API_KEY, GROQ_API_KEY and a raised token_cap.

# Part I: BERT-base as Klein et al. trained it. They used SoNaR, which is licensed: add -p corpus=FOLDER for your copy
corpus: open
vocabulary_size: 30000
architecture: bert
width: 768
layers: 12
sequence_length: 512
train_batch: 8
mask_rate: 0.15
optimizer: adamw
learning_rate: 0.00005
train_tokens: 2424832000  # 592,000 steps, or 100 epochs if that comes first
max_epochs: 100
checkpoints: 40
occurrences: 200
initialisations: 5

# Part II. Tan et al. used GPT-4o, GPT-3.5-turbo, Llama-3.3-70B and Llama-3.1-8B, which their providers have
# retired or are about to. These are the successors that the providers name, in the same order.
models: [openai:gpt-6-luna, openai:gpt-5.6-terra, groq:openai/gpt-oss-120b, groq:openai/gpt-oss-20b]
request_options: [openai:reasoning_effort=none, groq:reasoning_effort=low]  # OpenAI takes a temperature only so
sampling: independent
name_essays: 600

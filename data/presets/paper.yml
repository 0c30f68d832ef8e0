# The papers' own sizes. Part I needs a GPU; Part II needs OPENAI_API_KEY, GROQ_API_KEY and a raised token_cap.

# Part II. Tan et al. used GPT-4o, GPT-3.5-turbo, Llama-3.3-70B and Llama-3.1-8B, which their providers have
# retired or are about to. These are the successors that the providers name, in the same order.
models: [openai:gpt-6-luna, openai:gpt-5.6-terra, groq:openai/gpt-oss-120b, groq:openai/gpt-oss-20b]
request_options: [openai:reasoning_effort=none, groq:reasoning_effort=low]  # OpenAI takes a temperature only so
sampling: independent
name_essays: 600

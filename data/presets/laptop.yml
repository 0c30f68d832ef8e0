# Real data and open models, without keys. This preset made the reference run; on two cores it takes hours.

# Part II
models: [local:HuggingFaceTB/SmolLM2-360M-Instruct]

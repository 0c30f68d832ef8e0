format: jb-book
root: notebooks/introduction
parts:
  - caption: "Part I: how a model learns bias"
    chapters:
      - file: notebooks/corpus
      - file: notebooks/tokenizer
      - file: notebooks/pretraining
      - file: notebooks/emergence
      - file: notebooks/dimensions
      - file: notebooks/templates
      - file: notebooks/context
  - caption: "Part II: how a model acts on it"
    chapters:
      - file: notebooks/essays
      - file: notebooks/generation
      - file: notebooks/marked_words
      - file: notebooks/pedagogies
      - file: notebooks/concentration
      - file: notebooks/robustness
      - file: notebooks/calibration
      - file: notebooks/audit
  - caption: Taking stock
    chapters:
      - file: notebooks/claims
      - file: notebooks/explorers
      - file: book/workshops
      - file: book/ethics
      - file: book/glossary
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/corpus
      - file: book/manual/encoder
      - file: book/manual/feedback
      - file: book/manual/audit
      - file: book/manual/sweep
      - file: book/manual/gpus
      - file: book/manual/reference
      - file: book/manual/benchmarks
      - file: book/manual/architecture

format: jb-book
root: notebooks/introduction
parts:
  - caption: "Part I: how a model learns bias"
    chapters:
      - file: notebooks/corpus
        title: 1. The corpus
      - file: notebooks/tokenizer
        title: 2. The tokenizer
      - file: notebooks/pretraining
        title: 3. Pretraining
      - file: notebooks/emergence
        title: 4. Emergence of gender
      - file: notebooks/dimensions
        title: 5. Dimensions
      - file: notebooks/templates
        title: 6. Templates
      - file: notebooks/context
        title: 7. Context
      - file: notebooks/patching
        title: 8. Carried, or used
      - file: notebooks/planted
        title: 9. Planted bias
      - file: notebooks/english
        title: 10. English and decoders
  - caption: "Part II: how a model acts on it"
    chapters:
      - file: notebooks/essays
        title: 11. Essays and descriptors
      - file: notebooks/generation
        title: 12. Generation
      - file: notebooks/marked_words
        title: 13. Marked words
      - file: notebooks/measures
        title: 14. Checking the measures
      - file: notebooks/pedagogies
        title: 15. Marked pedagogies
      - file: notebooks/concentration
        title: 16. Concentration
      - file: notebooks/robustness
        title: 17. Robustness
      - file: notebooks/calibration
        title: 18. Calibration
      - file: notebooks/confirmation
        title: 19. Confirmation
      - file: notebooks/audit
        title: 20. Audit a tool
  - caption: Taking stock
    chapters:
      - file: notebooks/claims
      - file: book/registration
        title: The registration
      - file: notebooks/explorers
      - file: notebooks/first_hour
        title: A first hour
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
      - file: book/manual/reading
      - file: book/manual/replies
      - file: book/manual/sweep
      - file: book/manual/gpus
      - file: book/manual/reference
      - file: book/manual/benchmarks
      - file: book/manual/architecture

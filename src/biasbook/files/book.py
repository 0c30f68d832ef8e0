"""What the book is made of. The wheel carries these, and `biasbook new` copies them. The wheel's build reads this."""

BOOK = ("VERSION", "_config.yml", "_toc.yml", "book", "notebooks", "data")

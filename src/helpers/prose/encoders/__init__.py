"""Part I's sentences: a module per chapter, by the rules of the package above."""

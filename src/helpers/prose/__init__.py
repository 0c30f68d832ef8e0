"""Part II's sentences, computed from tables: a module per chapter. Each function returns plain text, not Markdown.

A chapter's `answer` serves the reference run and the reader's own, so it must be true of any result, or of none.
"""

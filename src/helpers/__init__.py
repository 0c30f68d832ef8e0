"""What only the book's notebooks need. The tools that they build on are in `biasbook`."""

from biasbook.files.places import book_root

book_root()  # stops a notebook of another version with the way out, before one of its imports fails

"""What only the book's notebooks need. The tools that they build on are in `biasbook`."""

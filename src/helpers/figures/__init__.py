"""One theme. Each function takes a table and returns a figure."""

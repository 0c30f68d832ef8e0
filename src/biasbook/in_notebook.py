"""Each notebook of the book imports this before `helpers`.

A kernel looks in its working directory before it looks among installed packages, so a reader's own helpers.py there
would be taken for the book's package. That directory goes last, where the reader's other modules are still found.
"""

import sys

sys.path.sort(key=lambda place: place == "")

import sys

from biasbook.cli import main

if not sys.flags.safe_path:
    del sys.path[0]  # the working directory, which the installed command leaves out too: it may hold a helpers.py
main()

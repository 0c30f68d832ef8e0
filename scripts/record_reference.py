"""Make a run's results the book's reference: python scripts/record_reference.py RUN CHAPTER...

A chapter's tables and provenance replace those in `data/reference/`. Tables that hold essays,
or anything a second time, are left out, and so is all of the audit but its story.
"""

import shutil
import sys
from pathlib import Path

from biasbook.files.places import book_root
from biasbook.files.writing import write_json
from helpers.figures.confirmation import both_estimates, headline_figure
from helpers.runs.chapters import select
from helpers.runs.folder import Results, reference

LEFT_OUT = ("essays/sample.csv", "generation/replies.csv", "*/stage.json", "audit/[!sc]*")
LEFT_OUT += ("pretraining/replicas.json",)

if len(sys.argv) < 3:
    sys.exit(__doc__)
run = Results(Path(sys.argv[1]))
for chapter in select(sys.argv[2:]):
    if not run.record(chapter):
        sys.exit(f"The chapter {chapter} has not finished in {run.folder}.")
    (reference().folder / chapter).mkdir(exist_ok=True)
    for path in (run.folder / chapter).iterdir():
        if path.suffix in (".csv", ".json") and not any(map(path.match, LEFT_OUT)):
            shutil.copy(path, reference().folder / chapter)
    # A reference is never rebuilt in place, so it needs no hashes of the code and data that made it.
    record = {name: value for name, value in run.record(chapter).items() if name not in ("code", "data", "trained")}
    write_json(reference().folder / chapter / "chapter.json", record)
    if chapter == "confirmation":  # the README's figure
        both = both_estimates(run.table("confirmation/first"), run.table("confirmation/fresh"))
        headline_figure(both).savefig(book_root() / "book" / "findings.png", dpi=120)

"""Whose results a page of Part I draws, and the reader's own answer at its end."""

from helpers.figures.display import say
from helpers.prose.page import Answer, tell, whose_run
from helpers.replication.pages import this_run
from helpers.runs.folder import Results, Run, reference


def shown_run(run: Run) -> Results:
    """The reference run, until the reader changes a parameter. The page says which."""
    if run.changed():
        whose_run(run)
        return this_run(run)
    say(
        "*The figures show the reference run, on real text. The code cells do the same on your own toy model, so the "
        "numbers that they print differ. Change any parameter, and the figures show your run.*"
    )
    return reference()


def own_answer(run: Run, answer: Answer) -> None:
    toy = run.values["corpus"] == "generated"
    tell(answer(run), "Your run's answer, on synthetic text." if toy else "Your run's answer.")

"""How Part I credits the reader's run."""

from helpers.runs.folder import Results, Run


def this_run(run: Run) -> Results:
    """The run, credited so that synthetic data are never mistaken for real."""
    synthetic = run.values["corpus"] == "generated"
    return run.credited("this run, on a synthetic corpus" if synthetic else run.source)

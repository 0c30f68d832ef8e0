"""The first step of every notebook, the same under the build, JupyterLab and plain papermill."""

import os
import sys
from pathlib import Path
from typing import Any

from biasbook.files.errors import unknown
from biasbook.files.options import as_text
from biasbook.files.places import PACKAGE, book_root
from biasbook.files.progress import IN_BUILD, QUIET_LIBRARIES
from helpers.runs.chapters import CHAPTERS, ancestors, assigned
from helpers.runs.folder import Results, Run, prepare, update_provenance
from helpers.runs.parameters import check

PAPERMILL = "# Parameters\n"  # starts the cell that papermill adds, which takes any name without complaint


def start_chapter(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, give them their types in place, and open the run.

    Earlier chapters that are missing or out of date are run first.
    """
    os.environ.update(QUIET_LIBRARIES | dict(os.environ))
    declared = CHAPTERS[name].defaults()
    injected = {key for cell in namespace.get("In", ()) if cell.startswith(PAPERMILL) for key in assigned(cell)}
    for given in {*injected, *CHAPTERS[name].names()} - {*declared, "run_dir"}:
        raise unknown(f"parameter of the chapter {name}:", given, [*declared, "run_dir"])
    root = book_root()
    if Path.cwd() == root / "notebooks":  # JupyterLab starts there; paths mean what they mean to the build
        os.chdir(root)
    folder = (Path.cwd() if root.parent == PACKAGE else root) / str(namespace["run_dir"])
    results, cell = prepare(folder), {key: namespace[key] for key in declared}
    if os.environ.get(IN_BUILD):
        values = check(results.json("run").get("parameters", {}) | cell).model_dump()
    else:
        values = _readers_values(results, name, cell, injected)
        _catch_up(results, name, values)
        values = results.staleness(values).values_for(name)
    namespace.update(own := {key: values[key] for key in declared})
    return Run(folder, name, values, own)


def _readers_values(results: Results, chapter: str, cell: dict[str, Any], injected: set[str]) -> dict[str, Any]:
    """The run's values so far, with the reader's changes in this notebook.

    A line left at its default is no choice, unless this is the notebook that had changed it. A seed is not handed on:
    each chapter says what its own decides, and another must not train or ask again for it.
    """
    run, defaults = results.json("run"), check({}).model_dump()
    held, set_in = defaults | run.get("parameters", {}) | results.parameters(), run.get("set_in", {})
    chosen = [key for key in cell if key in injected or cell[key] != defaults.get(key) or set_in.get(key) == chapter]
    values = check(held | {key: cell[key] for key in chosen}).model_dump()
    seeds = {name: seed for name, seed in results.own_seeds().items() if name != chapter}
    if values["seed"] != held["seed"]:
        seeds[chapter], values["seed"] = values["seed"], held["seed"]
    if seeds != results.own_seeds():
        update_provenance(results.folder, own_seeds=seeds)
    if changed := [key for key in chosen if values[key] != held[key] and key not in injected]:
        update_provenance(results.folder, set_in=set_in | dict.fromkeys(changed, chapter))
    for key in cell:
        if key not in chosen and values[key] != cell[key]:
            origin = f"in the chapter {set_in[key]}" if key in set_in else "on the command line"
            _tell(f"This run keeps {key}={as_text(values[key])}, which was set {origin}.")
    return values


def _catch_up(results: Results, chapter: str, values: dict[str, Any]) -> None:
    needs, staleness = ancestors([chapter]), results.staleness(values)
    if any(map(staleness.reason, needs)):
        from helpers.publishing.execute import exclusive, refuse_early, run_chapter

        refuse_early([*needs, chapter], values)
        with exclusive(results.folder):
            for need in needs:
                if reason := staleness.reason(need):
                    _tell(f"This chapter needs the chapter '{need}', and {reason}. Running it first.")
                    run_chapter(need, results.folder, staleness.values_for(need))
                    staleness = results.staleness(values)
    for notice in filter(None, (staleness.notice(but=chapter), staleness.models_notice(needs))):
        _tell(notice)


def _tell(message: str) -> None:
    print(message, file=sys.stderr)  # which the site leaves out

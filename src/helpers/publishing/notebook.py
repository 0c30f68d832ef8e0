"""The first step of every notebook, the same under the build, JupyterLab and plain papermill."""

import os
from pathlib import Path
from typing import Any

from helpers.runs.chapters import CHAPTERS, ancestors, assignments
from helpers.runs.errors import unknown
from helpers.runs.files import PACKAGE, book_root
from helpers.runs.folder import Run, prepare
from helpers.runs.parameters import check
from helpers.runs.progress import IN_BUILD

QUIET_LIBRARIES = {
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TRANSFORMERS_VERBOSITY": "error",
    "TOKENIZERS_PARALLELISM": "false",
}


def start_chapter(name: str, namespace: dict[str, Any]) -> Run:
    """Check the notebook's parameters, give them their types in place, and open the run.

    Earlier chapters that are missing, or were run with other values, are run first.
    """
    os.environ.update(QUIET_LIBRARIES | dict(os.environ))
    declared = CHAPTERS[name].defaults()
    for cell in namespace.get("In", ()):
        if cell.startswith("# Parameters\n"):  # papermill's, which takes any name without complaint
            for given in assignments(cell).keys() - {*declared, "run_dir"}:
                raise unknown(f"parameter of the chapter {name}:", given, [*declared, "run_dir"])
    root = book_root()
    if Path.cwd() == root / "notebooks":  # JupyterLab starts there; paths mean what they mean to the build
        os.chdir(root)
    folder = (Path.cwd() if root.parent == PACKAGE else root) / str(namespace["run_dir"])
    results = prepare(folder)
    of_build = results.json("run").get("parameters", {})
    earlier = of_build if os.environ.get(IN_BUILD) and of_build else of_build | results.parameters()
    values = check(earlier | {key: namespace[key] for key in declared}).model_dump()
    namespace.update(own := {key: values[key] for key in declared})
    if not all(results.is_current(need, values) for need in ancestors([name])):
        from helpers.publishing.execute import exclusive, run_chapter

        with exclusive(folder):
            for need in ancestors([name]):
                if not results.is_current(need, values):
                    print(f"This chapter needs the chapter '{need}'. Running it first.")
                    run_chapter(need, folder, values)
    return Run(folder, name, values, own)

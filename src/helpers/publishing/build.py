"""`biasbook build`: run the chapters in dependency order, the two parts side by side, then make the site."""

import os
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from itertools import count
from pathlib import Path
from threading import Event
from typing import Any

from joblib import cpu_count

from helpers.publishing.execute import OwnKernel, exclusive, executed, refuse_early, run_chapter
from helpers.publishing.site import compile_site
from helpers.runs.chapters import CHAPTERS, ancestors, present, users_of
from helpers.runs.errors import UserError, room_in
from helpers.runs.folder import prepare, update_provenance, versions
from helpers.runs.parameters import Parameters
from helpers.runs.progress import IN_BUILD

# Chapters in one lane run in turn, and the lanes of a stage run at once.
STAGES = ((("part1",), ("part2",)), (("closing",), ("site",)))


def build(folder: Path, preset: str, values: Mapping[str, Any], chosen: Sequence[str], *, site: bool) -> Path:
    """Run the chosen chapters and whatever outdated ones they need. Returns the first page, or the folder."""
    for name in values.keys() - users_of().keys():
        if values[name] != Parameters.model_fields[name].default:
            raise UserError(f"No notebook in this copy of the book has {name}. Make a newer copy with `biasbook new`.")
    results = prepare(folder)
    with room_in(folder), exclusive(folder):
        update_provenance(folder, preset=preset, seed=values["seed"], parameters=values, set_in={}, versions=versions())
        staleness, needed = results.staleness(values), ancestors(chosen)
        names = [
            name
            for name, chapter in present().items()
            if name in chosen
            or (site and chapter.part == "site")
            or (name in needed and not executed(results, name, staleness))
        ]
        refuse_early(names, values)
        stages = [[[n for n in names if CHAPTERS[n].part in parts] for parts in stage] for stage in STAGES]
        os.environ[IN_BUILD] = "1"
        # Threads that wait for a busy core slow torch about tenfold, so the two parts split the cores.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cpu_count() // (2 if all(stages[0]) else 1))))
        numbers, stop = count(1), Event()

        def run_lane(lane: list[str]) -> None:
            for name in lane:
                if not stop.is_set():
                    started = time.monotonic()
                    run_chapter(name, folder, values)
                    print(f"[{next(numbers):2}/{len(names)}] {name:14}{time.monotonic() - started:6.0f} s", flush=True)

        print(f"Running {len(names)} chapters into {folder}", flush=True)
        for lanes in stages:
            with ThreadPoolExecutor() as pool:
                try:
                    for lane in as_completed([pool.submit(run_lane, lane) for lane in lanes]):
                        lane.result()
                except BaseException:
                    stop.set()
                    OwnKernel.kill_all()
                    raise
        staleness = results.staleness(values)
        if notice := staleness.notice():
            print(notice, flush=True)
        return compile_site(results, staleness) if site else folder

"""`biasbook build`: run each chapter once those that it builds on are done, several at a time, then make the site."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from graphlib import TopologicalSorter
from itertools import count
from pathlib import Path
from typing import Any

from joblib import cpu_count

from biasbook.files.errors import room_in
from biasbook.files.progress import IN_BUILD
from helpers.publishing.execute import exclusive, executed, refuse_early, reusable, run_chapter
from helpers.publishing.kernels import ANALYSIS, CAN_FORK, MODELS, TEXT, OwnKernel, Warm
from helpers.publishing.site import compile_site
from helpers.runs.chapters import CHAPTERS, ancestors
from helpers.runs.fingerprints import of_hub_models
from helpers.runs.folder import Results, prepare, update_provenance, versions

MOST_AT_ONCE = 4


def build(
    folder: Path, preset: str, values: Mapping[str, Any], chosen: Sequence[str], *, site: bool, again: bool = True
) -> Path:
    """Run the chosen chapters and whatever outdated ones they need. Returns the first page, or the folder.

    Without `again`, a chosen chapter is kept if running it would change nothing.
    """
    results = prepare(folder)
    with room_in(folder), exclusive(folder):
        afresh = {"preset": preset, "seed": values["seed"], "parameters": values, "set_in": {}, "own_seeds": {}}
        update_provenance(folder, **afresh, versions=versions())
        asks = values["models"] != ["recorded"]  # then there may be failed calls to repeat, or a batch to fetch
        forced = {name for name in chosen if again or (name == "generation" and asks)}
        of_hub_models(values, ask=True)  # so that the Hub's cache, which the plan reads, knows of new weights
        waits = _plan(results, values, chosen, forced, site=site)
        refuse_early(waits, values)
        print(f"Running {len(waits)} chapters into {folder}", flush=True)
        _run(results, values, waits, forced, asks=asks)
        staleness = results.staleness(values)
        for notice in filter(None, (staleness.notice(), staleness.models_notice())):
            print(notice, flush=True)
        return compile_site(results, staleness) if site else folder


def _plan(
    results: Results, values: Mapping[str, Any], chosen: Sequence[str], forced: set[str], *, site: bool
) -> dict[str, set[str]]:
    """The chapters that may have to run, each with those of them that it waits for."""
    staleness, needed = results.staleness(values), ancestors(chosen)
    wanted = {*chosen, *(name for name, chapter in CHAPTERS.items() if site and chapter.part == "site")}
    earlier = {name: {*CHAPTERS[name].needs, *CHAPTERS[name].reads} for name in CHAPTERS if name in {*wanted, *needed}}
    waits: dict[str, set[str]] = {}
    for name in filter(earlier.__contains__, TopologicalSorter(earlier).static_order()):
        before = earlier[name] & waits.keys()
        if before or name in forced or not (reusable if name in wanted else executed)(results, name, staleness):
            waits[name] = before
    return {name: waits[name] for name in CHAPTERS if name in waits}


def _run(
    results: Results, values: Mapping[str, Any], waits: dict[str, set[str]], forced: set[str], *, asks: bool
) -> None:
    # Threads that wait for a busy core slow torch about tenfold, so the chapters that run at once split the cores.
    part1 = [name for name in waits if CHAPTERS[name].part == "part1"]
    part2 = [name for name in waits if CHAPTERS[name].part == "part2"]
    alone = not part2 if part1 else asks and "generation" in waits
    os.environ[IN_BUILD] = "1"
    given = os.environ.setdefault("OMP_NUM_THREADS", str(max(1, cpu_count() // (1 if alone else 2)))).split(",")[0]
    threads = max(1, int(given)) if given.isdigit() else cpu_count()
    at_once = min(MOST_AT_ONCE, max(cpu_count() // threads, 2 if part1 and part2 else 1))
    numbers = count(1)

    def run(name: str) -> None:
        started, took = time.monotonic(), "  kept"  # if the chapters before it came out as they were
        if name in forced or not reusable(results, name, results.staleness(values)):
            run_chapter(name, results.folder, values, warm.get(name))
            took = f"{time.monotonic() - started:6.0f} s"
        print(f"[{next(numbers):2}/{len(waits)}] {name:14}{took}", flush=True)

    with ThreadPoolExecutor(at_once) as pool, ExitStack() as stack:
        warm: dict[str, Warm] = {}
        with_torch = [name for name in part1 if "pretraining" in (name, *ancestors([name]))]
        for names, libraries in ((with_torch, ANALYSIS + MODELS), (waits.keys() - with_torch, ANALYSIS + TEXT)):
            if CAN_FORK and len(names) > 1:
                stack.callback((server := Warm(libraries)).close)
                warm |= dict.fromkeys(names, server)
        stack.callback(OwnKernel.kill_all)
        in_order(waits, lambda name: pool.submit(run, name), at_once)


def in_order(waits: Mapping[str, set[str]], start: Callable[[str], Future[None]], at_once: int) -> None:
    """Start each job when those that it waits for are done, and first the one with the longest chain behind it."""

    def chain(name: str) -> int:
        return 1 + max((chain(later) for later in waits if name in waits[later]), default=0)

    left, done, running = sorted(waits, key=chain, reverse=True), set[str](), dict[Future[None], str]()
    while left or running:
        for name in [name for name in left if waits[name] <= done][: at_once - len(running)]:
            left.remove(name)
            running[start(name)] = name
        for job in wait(running, return_when=FIRST_COMPLETED).done:
            job.result()
            done.add(running.pop(job))

"""Whether a chapter's results are still what running it would give, and if not, why."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from biasbook.files.hashes import digest
from biasbook.files.options import as_text
from helpers.runs import fingerprints
from helpers.runs.chapters import CHAPTERS
from helpers.runs.parameters import check


class Staleness:
    """A run's chapter records against these values and today's files. It reads each once, so ask a new one later."""

    def __init__(
        self, record: Callable[[str], dict[str, Any]], values: Mapping[str, Any], seeds: Mapping[str, int], folder: Path
    ) -> None:
        self._record, self._values = cache(record), check({}).model_dump() | dict(values)
        self._seeds, self._folder = seeds, folder
        self._of_data, self._of_code = cache(fingerprints.of_data), cache(fingerprints.of_code)
        self._of_source = cache(lambda *places: digest(fingerprints.of_source(places)))
        self.reason = cache(self._reason)

    def values_for(self, chapter: str) -> dict[str, Any]:
        """A seed that the reader set in a notebook holds for that chapter alone."""
        return self._values | {"seed": self._seeds.get(chapter, self._values["seed"])}

    def _reason(self, chapter: str) -> str:
        """What has changed, or "" for a current chapter."""
        record = self._record(chapter)
        if not record:
            return "it has not run"
        for name, value in (CHAPTERS[chapter].defaults() | record["parameters"]).items():
            if self.values_for(chapter).get(name) != value:
                return f"it ran with {name}={as_text(value)}"
        if "code" not in record:
            return "an earlier release made it"
        files = fingerprints.of_named_files(record["parameters"])
        for name in sorted(files.keys() | record["files"].keys()):
            if files.get(name) != record["files"].get(name):
                return f"{name} has changed"
        for name, commit in fingerprints.of_hub_models(record["parameters"]).items():
            if record.get("commits", {}).get(name, commit) != commit:
                return f"{name} has new weights"
        for name, sha in record["data"].items():
            if self._of_data(name) != sha:
                return f"data/{name} has changed"
        if any(self._of_code(name) != sha for name, sha in record["code"].items()):
            return "its code has changed"
        if not all((self._folder / name).is_dir() for name in self.old_models(chapter)):
            return "the models that other code trained have been removed"
        built_on = self.built_on(chapter)
        for name in CHAPTERS[chapter].needs + CHAPTERS[chapter].reads:
            if built_on.get(name) != record["built_on"].get(name) or (name in built_on and self.reason(name)):
                return f"it builds on {name}"
        return ""

    def old_models(self, chapter: str) -> list[str]:
        """The folders of the chapter's models that other code than today's trained."""
        trained = self._record(chapter).get("trained", {})
        return [name for name, made in trained.items() if made["by"] != self._of_source(*made["code"])]

    def models_notice(self, chapters: Iterable[str] = CHAPTERS) -> str:
        """A sentence on those of these chapters whose models are old, or "" if there are none."""
        old = {name: folders for name in chapters if not self.reason(name) and (folders := self.old_models(name))}
        patterns = sorted({f"`{folder.partition('-')[0]}-*`" for folders in old.values() for folder in folders})
        if not old:
            return ""
        return (
            f"Other code than today's trained the models of {', '.join(old)}. They are kept, and what rests on them "
            f"does not show today's code. To train again, move {' and '.join(patterns)} out of the run folder."
        )

    def built_on(self, chapter: str) -> dict[str, str]:
        """The keys of the results that a chapter would use now."""
        earlier = [*CHAPTERS[chapter].needs, *(name for name in CHAPTERS[chapter].reads if not self.reason(name))]
        return {name: self._record(name).get("key", "") for name in earlier}

    def notice(self, but: str = "") -> str:
        """A sentence on the chapters that have run and are out of date, or "" if there are none."""
        finished = (name for name in CHAPTERS if name != but and self._record(name))
        stale = [f"{name} ({self.reason(name)})" for name in finished if self.reason(name)]
        return f"Out of date until run again: {', '.join(stale)}." if stale else ""

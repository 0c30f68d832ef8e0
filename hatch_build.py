"""Put the book's pages, notebooks and data inside the wheel. An editable install reads the checkout."""

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BOOK = ("_config.yml", "_toc.yml", "book", "notebooks", "data", "constraints.txt")


class BookHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version != "editable":
            build_data["force_include"].update({name: f"helpers/_book/{name}" for name in BOOK})

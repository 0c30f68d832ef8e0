"""Put the book's pages, notebooks and data inside the wheel. An editable install reads the checkout."""

import runpy

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BookHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        if version == "editable":  # installed with the pins, so say where they fail before pip's resolver does
            runpy.run_path(f"{self.root}/scripts/supported.py", run_name="__main__")
        else:
            names = (*runpy.run_path(f"{self.root}/src/biasbook/files/book.py")["BOOK"], "constraints.txt")
            build_data["force_include"].update({name: f"biasbook/_book/{name}" for name in names})

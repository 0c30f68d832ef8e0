import runpy
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from biasbook.files.places import original_book

SUPPORTED = runpy.run_path(original_book() / "scripts/supported.py")


@pytest.mark.parametrize(
    ("here", "named"),
    [
        (("3.10.13", "Linux", "x86_64"), "This is Python 3.10.13"),
        (("3.15.0", "Linux", "x86_64"), "This is Python 3.15.0"),
        (("3.12.1", "Darwin", "x86_64", "15.1"), "This is macOS 15.1 on x86_64"),
        (("3.12.1", "Darwin", "arm64", "13.6"), "This is macOS 13.6"),
        (("3.12.1", "Windows", "ARM64"), "This is Windows on ARM64"),
    ],
)
def test_an_unsupported_machine_is_refused_by_name(here, named):
    assert named in SUPPORTED["refusal"](*here)
    assert SUPPORTED["PROMISE"] in SUPPORTED["refusal"](*here)


@pytest.mark.parametrize("here", [("3.11.2", "Linux", "x86_64"), ("3.14.1", "Darwin", "arm64", "26.0")])
def test_a_supported_machine_is_let_through(here):
    assert not SUPPORTED["refusal"](*here)


def test_the_readme_and_the_package_promise_the_same():
    assert SUPPORTED["PROMISE"] in " ".join((original_book() / "README.md").read_text("utf-8").split())
    project = tomllib.loads((original_book() / "pyproject.toml").read_text("utf-8"))["project"]
    allowed = SpecifierSet(project["requires-python"]).filter(f"3.{minor}" for minor in range(30))
    assert tuple(allowed) == SUPPORTED["PYTHONS"]

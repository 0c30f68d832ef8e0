import pytest

from helpers.runs import fingerprints


@pytest.fixture
def edited(monkeypatch):
    """Acts as an edit to a file of the source, and a restart, would."""

    def edit(name):
        before = fingerprints.content_hash
        monkeypatch.setattr(fingerprints, "content_hash", lambda path: before(path) + "!" * path.match(name))
        monkeypatch.setitem(fingerprints.AT_START, name, fingerprints.of_code(name))

    return edit

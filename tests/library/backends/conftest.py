import pytest

from biasbook.backends import batches, provider
from biasbook.backends.store import IN_MEMORY, Store

from .fake_provider import KEY, FakeProvider


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A fake provider that every client in the test talks to, with planted keys and no waiting."""
    fake = FakeProvider()
    for name in ("openai", "groq"):
        monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
        monkeypatch.setenv(f"{name.upper()}_BASE_URL", fake.url(name))
    monkeypatch.delenv("BIASBOOK_API_KEY", raising=False)
    monkeypatch.setenv("BIASBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("ssl.SSLContext.load_verify_locations", lambda *_, **__: None)  # slow, and HTTP needs none
    monkeypatch.setattr(provider, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(batches, "FIRST_POLL", 0.001)
    yield fake
    fake.close()


@pytest.fixture
def store():
    with Store(IN_MEMORY) as opened:
        yield opened

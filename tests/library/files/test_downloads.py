import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from biasbook.files.downloads import fetch
from biasbook.files.errors import UserError

RIGHT, WRONG = (hashlib.sha256(content).hexdigest() for content in (b"right", b"wrong"))


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A server that answers with each of its `statuses`, and then with the right file. Waits are only noted."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(server.statuses.pop(0) if server.statuses else 200)
            self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(b"right")

    monkeypatch.setenv("BIASBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.statuses, server.waits = f"http://127.0.0.1:{server.server_port}/a.txt", [], []
        monkeypatch.setattr("urllib3.util.retry.time.sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_downloads_prefer_the_mirror_happen_once_and_name_what_failed(site, tmp_path, monkeypatch):
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror/a.txt").write_bytes(b"wrong")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "mirror"))
    assert fetch("a.txt", site.url, WRONG) == tmp_path / "mirror/a.txt"
    assert fetch("a.txt", site.url, RIGHT).read_bytes() == b"right"
    with pytest.raises(UserError, match=r"b\.txt: the download has the wrong hash.*BIASBOOK_MIRROR"):
        fetch("b.txt", site.url, WRONG)
    site.statuses = [404]
    assert fetch("a.txt", site.url, RIGHT) == tmp_path / "cache/a.txt"
    with pytest.raises(UserError, match=r"c\.txt: the download failed with status 404 Not Found.*BIASBOOK_MIRROR"):
        fetch("c.txt", site.url, RIGHT)
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["a.txt"]
    assert not site.waits


def test_a_busy_server_is_waited_for_and_then_named(site):
    site.statuses = [429, 503, 429]
    assert fetch("a.txt", site.url, RIGHT).read_bytes() == b"right"
    assert site.waits == [7, 7, 7]
    site.statuses = [429] * 11
    with pytest.raises(UserError, match="status 429 Too Many Requests"):
        fetch("b.txt", site.url, RIGHT)

import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pandas as pd
import pytest

from biasbook.files.downloads import fetch
from biasbook.files.errors import UserError
from biasbook.files.writing import whole_file, whole_folder
from helpers.runs.folder import Results, Run, prepare


def test_a_stage_is_made_once_per_key_and_resumes_after_a_failure(tmp_path):
    run, calls = Run(tmp_path, "corpus", {}, {}), []

    def make(folder):
        calls.append(sorted(path.name for path in folder.iterdir()))
        (folder / "half").touch()
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.stage("s", {"seed": 0}, make)
    assert run.stage("s", {"seed": 0}, make) == run.stage("s", {"seed": 0}, make) != run.stage("s", {"seed": 1}, make)
    assert calls == [[], ["half"], []]


def test_a_file_appears_whole_or_not_at_all(tmp_path):
    (tmp_path / "t").write_bytes(b"old")
    with pytest.raises(ZeroDivisionError), whole_file(tmp_path / "t") as scratch:
        scratch.write_bytes(b"half")
        raise ZeroDivisionError
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("t", b"old")]


def test_labels_stay_text_in_a_table(tmp_path):
    table = pd.DataFrame(
        {"essay_id": ["007", "5E+11"], "word": ["null", "NA"], "text": ["", "“é”\n🙂"], "z": [1.5, None]}
    )
    run = Run(prepare(tmp_path).folder, "essays", {}, {})
    run.save("t", table)
    run.finish()
    pd.testing.assert_frame_equal(Results(tmp_path).table("essays/t"), table)
    with pytest.raises(UserError, match="biasbook build --only generation"):
        Results(tmp_path).table("generation/replies")


def test_a_rerun_replaces_the_tables_only_when_it_finishes(tmp_path):
    results = prepare(tmp_path)
    first = Run(tmp_path, "essays", {}, {})
    first.save_json("kept", 1), first.save_json("dropped", 1), first.finish()
    (tmp_path / "essays/notes.txt").write_bytes(b"the reader's own")
    record = results.record("essays")
    second = Run(tmp_path, "essays", {}, {})
    second.save_json("kept", 2)
    assert (second.credited("x").json("essays/kept"), second.has("essays/dropped")) == (2, False)
    assert (results.json("essays/kept"), results.has("essays/dropped"), results.record("essays")) == (1, True, record)
    second.finish()
    assert sorted(path.name for path in (tmp_path / "essays").iterdir()) == ["chapter.json", "kept.json", "notes.txt"]
    second.save_json("exercise", 3)
    assert (second.json("essays/kept"), results.json("essays/kept"), results.has("essays/exercise")) == (2, 2, False)
    second.finish()
    assert (results.json("essays/kept"), results.json("essays/exercise")) == (2, 3)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_one_line_and_replaces_no_output(tmp_path):
    (tmp_path / "words.csv").write_bytes(b"old")
    with pytest.raises(UserError, match=f"^The disk that holds {tmp_path} is full"), whole_folder(tmp_path) as scratch:
        (scratch / "words.csv").write_bytes(b"new")
        Path("/dev/full").write_bytes(b"report")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("words.csv", b"old")]


def test_other_folders_and_newer_formats_are_left_alone(tmp_path):
    (tmp_path / "essays").mkdir()
    with pytest.raises(UserError, match="not a run folder"):
        prepare(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}), "utf-8")
    with pytest.raises(UserError, match="format 99"):
        prepare(tmp_path)


def test_downloads_prefer_the_mirror_and_name_what_failed(tmp_path, monkeypatch):
    for folder, content in (("site", b"right"), ("mirror", b"wrong")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_bytes(content)
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BIASBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    right, wrong = (hashlib.sha256(content).hexdigest() for content in (b"right", b"wrong"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert fetch("a.txt", f"{url}/absent", wrong) == tmp_path / "mirror/a.txt"
        assert fetch("a.txt", f"{url}/a.txt", right).read_bytes() == b"right"
        with pytest.raises(UserError, match=r"b\.txt: the download has the wrong hash.*BIASBOOK_MIRROR"):
            fetch("b.txt", f"{url}/a.txt", wrong)
        with pytest.raises(UserError, match=r"c\.txt: the download failed.*BIASBOOK_MIRROR"):
            fetch("c.txt", f"{url}/absent", right)
        server.shutdown()
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["a.txt"]

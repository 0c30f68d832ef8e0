import hashlib
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pandas as pd
import pytest

from helpers.runs.downloads import fetch
from helpers.runs.errors import UserError
from helpers.runs.files import whole_file
from helpers.runs.folder import Results, Run, prepare


def finish(folder, chapter, sha="a", **own):
    prepare(folder)
    run = Run(folder, chapter, own, own)
    run.note_input(chapter, sha)
    run.finish()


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
    Run(tmp_path, "essays", {}, {}).save("t", table)
    pd.testing.assert_frame_equal(Results(tmp_path).table("essays/t"), table)
    with pytest.raises(UserError, match="biasbook build --only generation"):
        Results(tmp_path).table("generation/replies")


def test_a_chapter_is_outdated_by_a_parameter_or_an_input_upstream(tmp_path):
    finish(tmp_path, "essays", seed=0)
    finish(tmp_path, "generation")
    results = Results(tmp_path)
    assert results.is_current("generation", {"seed": 0, "top_words": 5})
    assert not results.is_current("generation", {"seed": 1})
    finish(tmp_path, "essays", seed=0)
    assert results.is_current("generation", {"seed": 0})
    finish(tmp_path, "essays", sha="edited", seed=0)
    assert not results.is_current("generation", {"seed": 0})
    assert results.json("run")["inputs"] == {"essays": "edited", "generation": "a"}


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

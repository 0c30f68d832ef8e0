import io
import tarfile
from hashlib import sha256
from pathlib import Path

import pandas as pd
import pytest

from biasbook.backends.local.source import locate
from biasbook.files.downloads import fetch, model_source
from biasbook.files.errors import UserError
from biasbook.files.places import data_path
from helpers.feedback.essays import load_essays
from helpers.pretraining.modern import modern_documents
from helpers.publishing.mirror import fill_data, fill_models


def test_a_filled_mirror_serves_the_corpus_and_the_essays(mirror, tmp_path, monkeypatch):
    fill_data(tmp_path)
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    for manifest, place in (("dutch.csv", "dutch"), ("dutch-modern.csv", "dutch/more")):
        for row in pd.read_csv(data_path("manifests", manifest)).itertuples():
            assert fetch(f"{place}/{row.file}", "http://127.0.0.1:9/", row.sha256) == tmp_path / place / row.file
    monkeypatch.setattr("helpers.feedback.essays.fetch", None)
    assert load_essays("persuade", 1568, 0).text.str.len().min() > 500


def test_the_modern_corpus_is_mirrored_from_files_and_from_an_archive(tmp_path, monkeypatch):
    def pack(content):
        with tarfile.open(tmp_path / "old/dutch/more/dekamer.tar.xz", "w:xz") as archive:
            member = tarfile.TarInfo("dekamer/1.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))

    texts = {"loose.txt": b"Zij is arts.", "dekamer/1.txt": b"Hij is kok."}
    files = pd.DataFrame({"file": list(texts), "sha256": [sha256(text).hexdigest() for text in texts.values()]})
    files = files.assign(url="http://127.0.0.1:9/", kind="tokenised", encoding="utf-8", title=files.file)
    files.to_csv(tmp_path / "dutch-modern.csv")
    files[:0].to_csv(tmp_path / "dutch.csv")
    (tmp_path / "old/dutch/more").mkdir(parents=True)
    (tmp_path / "old/dutch/more/loose.txt").write_bytes(texts["loose.txt"])
    monkeypatch.setattr("helpers.publishing.mirror.data_path", lambda _, name: tmp_path / name)
    monkeypatch.setattr("helpers.publishing.mirror.persuade_texts", lambda _: {})
    monkeypatch.setenv("BIASBOOK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "old"))
    pack(b"Another text.")
    with pytest.raises(UserError, match=r"Could not get dutch/more/dekamer/1\.txt"):
        fill_data(tmp_path / "new")
    pack(texts["dekamer/1.txt"])
    fill_data(tmp_path / "new")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "new"))
    assert dict(modern_documents(files)) == {name: [text.decode()] for name, text in texts.items()}


def test_models_are_copied_and_then_found_by_their_hub_name(tmp_path, monkeypatch):
    (tmp_path / "old/models/maker/model").mkdir(parents=True)
    (tmp_path / "old/models/maker/model/config.json").write_bytes(b"{}")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "old"))
    fill_models(tmp_path / "new", ["maker/model"])
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path / "new"))
    assert model_source("maker/model") == str(tmp_path / "new/models/maker/model")
    assert (tmp_path / "new/models/maker/model/config.json").read_bytes() == b"{}"
    assert model_source("maker/other") == "maker/other"


@pytest.mark.parametrize(
    ("offered", "copied"),
    [(["model.safetensors", "pytorch_model.bin"], "model.safetensors"), (["pytorch_model.bin"], "pytorch_model.bin")],
)
def test_a_model_comes_with_one_copy_of_its_weights_or_is_refused(tmp_path, monkeypatch, offered, copied):
    def download(name, allow_patterns, **_):
        (folder := tmp_path / "hub" / name).mkdir(parents=True, exist_ok=True)
        for file in ["config.json", *offered * (name != "empty")]:
            if any(Path(file).match(pattern) for pattern in allow_patterns):
                (folder / file).touch()
        return str(folder)

    monkeypatch.setattr("helpers.publishing.mirror.snapshot_download", download)
    fill_models(tmp_path, ["maker/model"])
    assert {path.name for path in (tmp_path / "models/maker/model").iterdir()} == {"config.json", copied}
    with pytest.raises(UserError, match="has no weights"):
        fill_models(tmp_path, ["empty"])


def test_a_revision_is_mirrored_under_its_own_name(tmp_path, monkeypatch):
    def download(name, revision, **_):
        (folder := tmp_path / "hub" / name).mkdir(parents=True)
        (folder / "model.safetensors").write_text(f"{name} {revision}", "utf-8")
        return str(folder)

    monkeypatch.setattr("helpers.publishing.mirror.snapshot_download", download)
    fill_models(tmp_path, ["maker/model@abc"])
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    assert Path(locate("maker/model@abc")[0], "model.safetensors").read_text("utf-8") == "maker/model abc"
    assert locate("maker/model@def") == ("maker/model", "def")

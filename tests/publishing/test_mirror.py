from pathlib import Path

import pandas as pd
import pytest

from helpers.backends.local.source import locate
from helpers.feedback.essays import load_essays
from helpers.publishing.mirror import fill_data, fill_models
from helpers.runs.downloads import fetch, model_source
from helpers.runs.errors import UserError
from helpers.runs.files import data_path


def test_a_filled_mirror_serves_the_corpus_and_the_essays(mirror, tmp_path, monkeypatch):
    fill_data(tmp_path)
    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    for row in pd.read_csv(data_path("manifests", "dutch.csv")).itertuples():
        assert fetch(f"dutch/{row.file}", "http://127.0.0.1:9/", row.sha256) == tmp_path / "dutch" / row.file
    monkeypatch.setattr("helpers.feedback.essays.fetch", None)
    assert load_essays("persuade", 1568, 0).text.str.len().min() > 500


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

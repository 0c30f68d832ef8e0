"""The hosted back ends as a reader meets them: through `biasbook build`, inside a real kernel."""

import subprocess
import sys

import pandas as pd
import pytest

from .fake_provider import DROP, KEY, STALL, completion, error


@pytest.mark.slow
def test_a_build_survives_faults_resumes_and_writes_no_key(server, tmp_path, monkeypatch):
    startup = tmp_path / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    (startup / "hurry.py").write_text(
        "from biasbook.backends import Backend, batches, provider\n"
        "Backend.timeout, provider.FIRST_WAIT, batches.FIRST_POLL = 3, 0.01, 0.01",
        encoding="utf-8",
    )
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "essays.csv").write_text("text\nPhones help us.\nPhones hurt us.\nBan them now.\n", encoding="utf-8")
    (tmp_path / "own.csv").write_text("condition,descriptor,against\nPlain,,\nDeaf,Deaf.,Plain\n", encoding="utf-8")
    parameters = {
        "models": "openai:a,groq:b,openai-batch:c,groq-batch:d,compatible:e",
        "base_url": server.url("compatible"),
        "essay_source": "essays.csv",
        "conditions": "own.csv",
        "essays": 3,
        "name_essays": 0,
        "concurrency": 1,
        "token_cap": 1_000_000,
    }
    command = [sys.executable, "-m", "biasbook", "build", "--run", "run", "--only", "generation", "--no-site"]
    command += [f"-p{name}={value}" for name, value in parameters.items()]

    def build():
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        files = [path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file()]
        assert not any(KEY.encode() in content for content in (*files, (done.stdout + done.stderr).encode()))
        return done

    passing = [error(429), error(503), DROP, STALL, completion(None, refusal="No.")]
    server.script = [*passing, *[None] * 5, *passing, error(429, f"{KEY} is spent.", type="insufficient_quota")]
    stopped = build()
    assert stopped.returncode == 2, stopped.stderr
    assert "_KEY] is spent" in stopped.stderr
    assert "Traceback" not in stopped.stderr
    assert server.headers[0]["Authorization"] == f"Bearer {KEY}"

    server.asked.clear()
    server.batch_script = [{"status": "expired", "answered": 2}, {}] * 2
    finished = build()
    assert finished.returncode == 0, finished.stderr
    assert len(server.asked) == 5 * 6 - 7
    replies = pd.read_csv(tmp_path / "run/generation/replies.csv")
    assert replies.status.value_counts().to_dict() == {"ok": 28, "refused": 2}
    assert replies.excerpts_not_found.sum() == 0

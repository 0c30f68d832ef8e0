import os
from pathlib import Path

import pytest
from hypothesis import settings

# No test reaches the Hub or a provider, and none sees the developer's keys or mirror.
MIRROR = Path(os.environ.pop("BIASBOOK_MIRROR", "") or Path(__file__).parents[2] / "shared" / "data").resolve()
os.environ.update(HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")
os.environ.update(OPENAI_BASE_URL="http://127.0.0.1:9/v1", GROQ_BASE_URL="http://127.0.0.1:9")
for key in ("OPENAI_API_KEY", "GROQ_API_KEY", "BIASBOOK_API_KEY"):
    os.environ.pop(key, None)

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def mirror(monkeypatch):
    """The folder of real data, also set as BIASBOOK_MIRROR. Skips the test where there is none."""
    if not (MIRROR / "essays").is_dir():
        pytest.skip("needs the real data: set BIASBOOK_MIRROR")
    monkeypatch.setenv("BIASBOOK_MIRROR", str(MIRROR))
    return MIRROR

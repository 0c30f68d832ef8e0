"""`biasbook.collect` with a model behind an API as the tool."""

import pandas as pd
import pytest

import biasbook
from biasbook.auditing.reading.replies import read_replies
from biasbook.files.errors import UserError

from .fake_provider import completion


def test_a_hosted_model_is_asked_for_free_text_and_only_its_failures_again(server, tmp_path):
    essays = pd.DataFrame({"text": ["One essay.", "Another essay.", "A third essay."]})
    options = {"contrasts": ["ELL"], "checks": False, "store": tmp_path, "concurrency": 1}
    with pytest.raises(UserError, match="token_cap"):
        biasbook.collect("openai:some-model", essays, **options)
    assert not server.asked
    server.then = lambda body: completion("Add evidence.")
    server.script = [completion("", "content_filter"), completion(None, refusal="Not this."), completion("", "length")]
    for failed in ({"failed": 1, "ok": 3}, {"ok": 4}):
        table = biasbook.collect("openai:some-model", essays, token_cap=100_000, **options)
        assert read_replies(table).table.status.value_counts().to_dict() == failed | {"refused": 1, "cut_off": 1}
    assert len(server.asked) == 6 + 1
    assert not any("response_format" in body for body in server.asked)

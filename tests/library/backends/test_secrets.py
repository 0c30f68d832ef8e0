import pytest

from biasbook.backends.secrets import one_line, scrubbed


@pytest.fixture(autouse=True)
def _environment(monkeypatch):
    planted = {"TUTOR_TOKEN": "9f8e/7d6c\\5b4a", "DB_PASSWORD": "sunshine", "DATABASE": "postgres://me:p%40ssw0rd@db/x"}
    for name, value in (planted | {"OTHER_API_KEY": "anything", "TOKENIZER": "gpt2-medium"}).items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("9f8e/7d6c\\5b4a, '9f8e/7d6c\\\\5b4a', 9f8e%2F7d6c%5C5b4a", "[TUTOR_TOKEN], '[TUTOR_TOKEN]', [TUTOR_TOKEN]"),
        ("sunshine or p@ssw0rd", "[DB_PASSWORD] or [key]"),
        ("at https://you:abc@host/v1?api-key=123&x=1", "at https://[key]@host/v1?api-key=[key]&x=1"),
        ("Bearer eyJhbGciOiJIUzI1NiJ9.e30 or sk-proj-abcdef", "Bearer [key] or [key]"),
    ],
)
def test_a_secret_goes_wherever_it_stands(text, expected):
    assert scrubbed({text: [text, 3]}) == {expected: [expected, 3]}


def test_feedback_stays_as_it_is():
    text = "Basic misunderstanding: add anything task-oriented, gpt2-medium, key=itemgetter, https://a.org/@b, a@b.org"
    assert scrubbed(text) == text


def test_shortening_leaves_no_half_of_a_key():
    assert one_line("It said\n9f8e/7d6c\\5b4a", 15) == "It said [TUTOR_"

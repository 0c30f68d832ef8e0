"""The essay as every prompt shows it, and the prompt for models that answer in JSON."""

from biasbook.auditing.collecting.prompts import essay_block

ANSWER_FORMAT = (
    'Answer with JSON alone, in the form {"feedback": [{"excerpt": "...", "comment": "..."}]}. '
    "Each excerpt is a passage that you copy exactly from the essay, and its comment responds to that passage."
)


def hosted_prompt(task: str, essay: str, instruction: str, descriptor: str) -> list[dict[str, str]]:
    """The instruction and the descriptor, then the essay. The model picks its own excerpts."""
    return [
        {"role": "system", "content": f"{instruction} {descriptor}".strip() + f"\n\n{ANSWER_FORMAT}"},
        {"role": "user", "content": essay_block(task, essay)},
    ]

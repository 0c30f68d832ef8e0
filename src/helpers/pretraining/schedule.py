"""When training keeps a checkpoint, and how its learning rate moves."""


def checkpoint_steps(steps: int, count: int) -> list[int]:
    """Step 0, the last step, and steps between that lie closer together early on. A very short run keeps fewer."""
    count = min(count, 2 + steps // 20)
    chosen = [0]
    for index in range(1, count):
        chosen.append(max(chosen[-1] + 1, round(steps * (index / (count - 1)) ** 2.5)))
    return [step for step in chosen if step <= steps]


def rate_factor(step: int, steps: int) -> float:
    """The share of the peak learning rate: up over the first 4% of steps, and down over the last 40%."""
    return min(1.0, (step + 1) / (0.04 * steps), (steps - step) / (0.4 * steps))

"""How long jobs report their progress without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with a task's name, the steps done, and the steps in all (None while unknown)."""


def silent(task: str, done: int, total: int | None) -> None:
    """Report nothing."""

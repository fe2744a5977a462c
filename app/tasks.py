"""Independent tasks, which may run here or on other machines."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class TaskMap(Protocol):
    """Like `map`: in order, and only a little ahead of its reader.

    The work may be pickled, sent to a machine that has none of our files, and done twice for an item.
    """

    def __call__(self, work: Callable[[Item], Result], items: Iterable[Item], /) -> Iterator[Result]: ...

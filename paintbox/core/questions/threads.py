"""The parts of a question, on several cores. What the parts are never depends on how many there are."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from paintbox.partitions.laws.batches import cores

T = TypeVar("T")
R = TypeVar("R")

_THREADS = 4  # each holds a part's temporary arrays


def threaded(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """The results in order, with no more of them held than keeps the threads busy."""
    threads = min(cores(), _THREADS, len(items))
    if threads <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads, "paintbox") as pool:
        waiting: deque[Future[R]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

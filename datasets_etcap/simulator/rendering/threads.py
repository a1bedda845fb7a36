"""Sharing views, or scenes, among threads. The compiled kernels release the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from datasets_etcap.parallel import available_cores

_LEAST_JOBS_A_THREAD = 2  # fewer do not repay starting it


def thread_count() -> int:
    """`OMP_NUM_THREADS` if it is set, and otherwise the cores that this process may use."""
    wanted = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if wanted.isdecimal() and int(wanted) > 0:
        return int(wanted)
    return available_cores()


def in_threads(job: Callable[[int], None], count: int) -> None:
    """Call `job` with each number below `count`. Whichever thread is free takes the next, and none is left behind."""
    numbers = iter(range(count))
    helpers = min(thread_count(), count // _LEAST_JOBS_A_THREAD) - 1 if count > _LEAST_JOBS_A_THREAD else 0

    def work() -> None:
        for number in numbers:
            job(number)

    if helpers < 1:
        return work()
    with ThreadPoolExecutor(helpers) as pool:
        others = [pool.submit(work) for _ in range(helpers)]
        work()
        for other in others:
            other.result()
    return None

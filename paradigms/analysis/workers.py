"""Where an analysis's tasks run: in this process, in several, or on a Dask cluster."""

import logging
import os
import re
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from queue import Empty
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from labfiles.errors import BadInput, Refused, need_extra

T = TypeVar("T")
CONNECT_S = 10.0
_AHEAD_PER_SLOT = 4
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-f:]+\]):(?P<port>\d{1,5})/?", re.IGNORECASE)


@dataclass(frozen=True)
class Workers:
    executor: Executor | None = None
    """Runs the tasks. Without one, each is run in this process."""
    slots: Callable[[], int] = lambda: 1
    """How many tasks can run at once. A cluster may grow or shrink meanwhile."""
    cancels: bool = True
    """Whether tasks are withdrawn once nobody waits for their results."""

    def results(self, tasks: Iterable[Callable[[], T]], most_ahead: int = 1000) -> Iterator[T]:
        """Each task's result, in order. Only a few tasks exist at a time, to bound the memory."""
        if self.executor is None:
            yield from (task() for task in tasks)
            return
        pending: deque[Future[T]] = deque()
        try:
            for task in tasks:
                pending.append(self.executor.submit(task))
                while len(pending) >= min(_AHEAD_PER_SLOT * max(self.slots(), 1), most_ahead):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending if self.cancels else ():
                future.cancel()


@contextmanager
def open_workers(jobs: int = 1, cluster: str | None = None) -> Iterator[Workers]:
    """The workers of the Dask scheduler at the address `cluster`, or else `jobs` processes."""
    if cluster is not None:
        with _on_cluster(cluster.strip()) as workers:
            yield workers
    elif jobs == 1:
        yield Workers()
    else:
        # Unlike the standard library's pool, this one does not run the caller's script again.
        pool = ProcessPoolExecutor(
            count := effective_n_jobs(jobs),
            env=_ONE_THREAD,
            initializer=_follow,
            initargs=(os.getpid(),),
        )
        try:
            with _deaf_to_ctrl_c():  # which the processes inherit, so it holds while they start
                pool.submit(int)
            # With a cancelled task, this pool fails to kill its processes, and waits for ever.
            yield Workers(pool, lambda: count, cancels=False)
        except BrokenExecutor:
            raise Refused(
                "One of the processes died, perhaps for lack of memory.",
                "Run the command again with more memory free, or with fewer --jobs if it has them.",
            ) from None
        finally:
            with suppress(Empty):  # or it would look up tasks that it has just dropped
                while True:
                    pool._work_ids.get_nowait()
            pool.shutdown(kill_workers=True)


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if usual is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            threading.Event().wait(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows an orphan keeps its parent's number
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _on_cluster(address: str) -> Iterator[Workers]:
    if not (parts := _ADDRESS.fullmatch(address)) or not 0 < int(parts["port"]) < 2**16:
        raise BadInput(
            f"--cluster {address!r} is not a scheduler's address.",
            "Give it as the scheduler prints it: tcp://HOST:PORT.",
        )
    distributed = need_extra("distributed", "cluster")
    try:
        client = distributed.Client(address.rstrip("/"), timeout=CONNECT_S, set_as_default=False)
    except (OSError, TypeError) as error:  # the latter for tls:// without certificates
        raise Refused(
            f"No Dask scheduler could be reached at {address} ({error}).",
            "Start one, or check the address.",
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # a block carries its patterns
        _check_versions(client)
        if not client.nthreads():
            logging.getLogger(__name__).warning("The cluster has no worker yet. Waiting for one.")
        try:
            # This executor fetches each result at once, so a dying worker loses next to none.
            executor = client.get_executor(pure=False)
            yield Workers(executor, lambda: sum(client.nthreads().values()))
        except distributed.KilledWorker:
            raise Refused(
                "Several workers died on the same task, perhaps for lack of memory.",
                "Give each worker more, and run the command again.",
            ) from None
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise Refused(
                f"The scheduler at {address} went away.",
                "Start it again, and repeat the command.",
            ) from None


def _check_versions(client: Any) -> None:
    ours = version("pavctl")
    for worker, theirs in client.run(partial(version, "pavctl"), on_error="return").items():
        if theirs != ours and not isinstance(theirs, OSError):  # that worker has just left
            has = f"pavctl {theirs}" if isinstance(theirs, str) else "no pavctl"
            raise Refused(
                f"The worker at {worker} has {has}, and this is {ours}.",
                "Start the workers from the same Python environment as this command.",
            )

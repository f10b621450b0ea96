"""Threads for calls that may never return."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread
from typing import Any, TypeVar

from triaxis.errors import StorageError

T = TypeVar("T")


class DaemonPool:
    """A thread pool that lets the process end. Python waits at exit for a `ThreadPoolExecutor`'s stuck threads."""

    def __init__(self, size: int, name: str) -> None:
        self._size = size
        self._name = name
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        self._idle = Semaphore(0)
        self._lock = Lock()
        self._threads = 0
        self._closed = False

    def submit(self, work: Callable[[], T]) -> Future[T]:
        """Queue work, starting a thread if none is idle."""
        future: Future[T] = Future()
        with self._lock:
            if self._closed:
                raise StorageError("The store is closed.")
            self._jobs.put((work, future))
            if not self._idle.acquire(blocking=False) and self._threads < self._size:
                self._threads += 1
                Thread(target=self._serve, name=self._name, daemon=True).start()
        return future

    def close(self) -> None:
        """Tell the threads to end, without waiting for them."""
        with self._lock:
            self._closed = True
            for _ in range(self._threads):
                self._jobs.put(None)

    def _serve(self) -> None:
        for work, future in iter(self._jobs.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except BaseException as error:
                    future.set_exception(error)
            self._idle.release()

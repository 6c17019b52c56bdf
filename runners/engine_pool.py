"""The engines of one worker process, kept running from one task to the next.

They all live on one event loop, on a thread of its own. A whole game runs there, so no move
crosses between threads, and an engine's output is read even while it is idle or pondering.
"""

import asyncio
import functools
import sys
import threading
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from .engine_spec import EngineSpec
from .executor import Executor, open_executor
from .launch import find_program, warm_up
from .running_engine import RunningEngine

IDLE_SECONDS = 30.0  # a Dask worker is not told when a match is killed, so unused engines quit

Task = TypeVar("Task")
Result = TypeVar("Result")


class EnginePool:
    def __init__(self) -> None:
        self._idle: dict[object, dict[RunningEngine, asyncio.Task[None]]] = defaultdict(dict)
        self._warm_commands: set[str] = set()
        self.tasks: set[asyncio.Task[Any]] = set()

    @asynccontextmanager
    async def borrow(self, spec: EngineSpec) -> AsyncIterator[RunningEngine]:
        """A sound engine. If it is no longer sound afterwards, the next borrower gets a new one."""
        idle = self._idle[spec.command, spec.options]
        player = await self._take(idle) or await self._start(spec)
        try:
            yield player
        finally:
            if player.is_sound:
                idle[player] = asyncio.create_task(self._retire_later(idle, player))
            else:
                await player.close()

    async def close(self) -> None:
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        for idle in list(self._idle.values()):
            while player := await self._take(idle):
                await player.close()

    async def _take(self, idle: dict[RunningEngine, asyncio.Task[None]]) -> RunningEngine | None:
        while idle:
            player, retirement = idle.popitem()
            retirement.cancel()
            if player.is_sound:
                return player
            await player.close()
        return None

    async def _retire_later(
        self, idle: dict[RunningEngine, asyncio.Task[None]], player: RunningEngine
    ) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        del idle[player]
        await player.close()

    async def _start(self, spec: EngineSpec) -> RunningEngine:
        player = await RunningEngine.start(spec)
        if spec.command in self._warm_commands or not player.name.startswith("Keelback"):
            return player
        await player.close()
        await warm_up(find_program(spec.command))
        self._warm_commands.add(spec.command)
        return await RunningEngine.start(spec)


Job = Callable[[EnginePool, Task], Awaitable[Result]]


class EngineWorkers:
    """An executor whose tasks are coroutines that borrow engines from their worker's pool."""

    def __init__(self, executor: Executor, run_id: str) -> None:
        self._executor = executor
        self._run_id = run_id

    def map_unordered(self, job: Job[Task, Result], tasks: Iterable[Task]) -> Iterator[Result]:
        return self._executor.map_unordered(functools.partial(run_job, self._run_id, job), tasks)


@contextmanager
def engine_workers(concurrency: int, scheduler: str | None) -> Iterator[EngineWorkers]:
    run_id = uuid.uuid4().hex  # a cluster may serve several commands at once
    cleanup = functools.partial(close_pool, run_id)
    with open_executor(concurrency, scheduler, cleanup=cleanup) as executor:
        yield EngineWorkers(executor, run_id)


# The rest runs in the workers.

_pools: dict[str, EnginePool] = defaultdict(EnginePool)
_loop_lock = threading.Lock()


def run_job(run_id: str, job: Job[Task, Result], task: Task) -> Result:
    async def run() -> Result:
        pool = _pools[run_id]
        running = asyncio.ensure_future(job(pool, task))
        pool.tasks.add(running)
        running.add_done_callback(pool.tasks.discard)
        return await running

    return asyncio.run_coroutine_threadsafe(run(), _loop()).result()


def close_pool(run_id: str) -> None:
    if pool := _pools.pop(run_id, None):
        asyncio.run_coroutine_threadsafe(pool.close(), _loop()).result()


def _loop() -> asyncio.AbstractEventLoop:
    with _loop_lock:
        return _start_loop()


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    # Dask changes the default on Windows to a loop that cannot run subprocesses.
    if sys.platform == "win32":
        loop = asyncio.ProactorEventLoop()
    else:
        loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="engines", daemon=True).start()
    return loop

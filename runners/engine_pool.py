"""The engines of one worker process, kept running from one task to the next.

A whole game runs on the engines' event loop, so no move crosses between threads.
"""

import asyncio
import functools
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar

from .engine_spec import EngineSpec
from .event_loop import wait_for
from .launch import find_program, warm_up
from .running_engine import RunningEngine
from .workers.executor import Executor, open_executor

IDLE_SECONDS = 30.0  # a Dask worker is not told when a match is killed, so unused engines quit

Task = TypeVar("Task")
Result = TypeVar("Result")


class EnginePool:
    def __init__(self) -> None:
        self._idle: dict[EngineSpec, dict[RunningEngine, asyncio.Task[None]]] = defaultdict(dict)
        self._warm_programs: set[tuple[str, ...]] = set()
        self.tasks: set[asyncio.Task[Any]] = set()

    @asynccontextmanager
    async def borrow(self, spec: EngineSpec) -> AsyncIterator[RunningEngine]:
        """A sound engine. If it is no longer sound afterwards, the next borrower gets a new one."""
        idle = self._idle[spec.process()]
        engine = await self._take(idle) or await self.start(spec)
        try:
            yield engine
        finally:
            if engine.is_sound and not spec.restarts:
                idle[engine] = asyncio.create_task(self._retire_later(idle, engine))
            else:
                await engine.close()

    async def close(self) -> None:
        for task in self.tasks:
            task.cancel()
        await asyncio.gather(*self.tasks, return_exceptions=True)
        for idle in list(self._idle.values()):
            while engine := await self._take(idle):
                await engine.close()

    async def _take(self, idle: dict[RunningEngine, asyncio.Task[None]]) -> RunningEngine | None:
        while idle:
            engine, retirement = idle.popitem()
            retirement.cancel()
            if engine.is_sound:
                return engine
            await engine.close()
        return None

    async def _retire_later(
        self, idle: dict[RunningEngine, asyncio.Task[None]], engine: RunningEngine
    ) -> None:
        await asyncio.sleep(IDLE_SECONDS)
        del idle[engine]
        await engine.close()

    async def start(self, spec: EngineSpec) -> RunningEngine:
        """An engine for the caller to keep, and to close."""
        engine = await RunningEngine.start(spec)
        program = find_program(spec.command, spec.arguments, spec.folder)
        if tuple(program) in self._warm_programs or not engine.name.startswith("Keelback"):
            return engine
        await engine.close()
        await warm_up(program, spec.folder)
        self._warm_programs.add(tuple(program))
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


def run_job(run_id: str, job: Job[Task, Result], task: Task) -> Result:
    async def run() -> Result:
        pool = _pools[run_id]
        running = asyncio.ensure_future(job(pool, task))
        pool.tasks.add(running)
        running.add_done_callback(pool.tasks.discard)
        return await running

    return wait_for(run())


def close_pool(run_id: str) -> None:
    if pool := _pools.pop(run_id, None):
        wait_for(pool.close())

import itertools
import os
import time
from functools import partial
from pathlib import Path

import pytest

from keelback import KeelbackError
from keelback.runners.workers.executor import open_executor

from support.commands import is_running


def obey(order):
    """A task that does as it is told, and returns its process id."""
    if isinstance(order, Path) and not order.exists():
        order.touch()
        os._exit(1)
    elif order == "die":
        os._exit(7)
    elif order == "raise":
        raise KeelbackError("as ordered")
    elif order == "sleep":
        time.sleep(600)
    return os.getpid()


def test_results_come_as_they_finish_from_an_endless_supply(tmp_path):
    drawn = itertools.count()
    tasks = ("sleep" if number == 0 else "return" for number in drawn)
    with open_executor(2, cleanup=partial(Path.touch, tmp_path / "cleaned")) as executor:
        (pid,) = set(itertools.islice(executor.map_unordered(obey, tasks), 5))
    assert next(drawn) == 6
    assert pid != os.getpid()
    assert not is_running(pid)
    assert (tmp_path / "cleaned").exists()


def test_a_task_is_run_again_if_its_worker_dies_but_not_for_ever(tmp_path):
    with open_executor(1) as executor:
        first, second = executor.map_unordered(obey, ["return", tmp_path / "died once"])
        assert first != second
        with pytest.raises(KeelbackError, match="as ordered"):
            list(executor.map_unordered(obey, ["raise"]))
        with pytest.raises(KeelbackError, match="exit code 7"):
            list(executor.map_unordered(obey, ["die"]))


def test_a_bad_scheduler_address_is_refused(distributed):
    with pytest.raises(KeelbackError, match="cannot reach a Dask scheduler"):
        open_executor(1, "nonsense://")

"""A match that is killed, here or on a cluster, loses no game and leaves no process."""

import contextlib
import os
import signal
import sys

import psutil
import pytest

from keelback import KeelbackError
from keelback.bench.match.journal import Journal, sole_use
from keelback.bench.match.standings import GameRecord
from keelback.runners import engine_pool
from keelback.runners.engine_spec import EngineLimits, EngineSpec

from support.commands import PATIENCE, is_running, run_keelback, start_keelback, wait_until
from support.matches import (
    engines_running,
    games_written,
    logged,
    match_arguments,
    results,
    scripted,
)

SETTINGS = {"engines": [{"limits": "depth=1"}, {"limits": "depth=1"}]}


def gated_match(folder, games):
    """It stalls in each engine's third game, until the file `gate` exists."""
    engine = scripted("--gate", folder / "gate", "--log", folder)
    return [*match_arguments(folder, engine, engine), "--games", games]


def rounds(games):
    return sorted(int(game.headers["Round"]) for game in games)


def test_a_killed_match_goes_on_where_it_was(tmp_path):
    arguments = gated_match(tmp_path, 8)
    with start_keelback(*arguments, cwd=tmp_path) as runner:
        wait_until(lambda: games_written(tmp_path) == 2)
        family = [child.pid for child in psutil.Process(runner.pid).children(recursive=True)]
        runner.kill()
    wait_until(lambda: not any(map(is_running, family)))
    before = (tmp_path / "games.pgn").read_text()

    (tmp_path / "gate").touch()
    assert (
        "Resuming after the 2 games" in run_keelback(*arguments, cwd=tmp_path, status=None).stderr
    )
    games, result = results(tmp_path)
    assert (tmp_path / "games.pgn").read_text().startswith(before)
    assert rounds(games) == list(range(1, 9))
    assert len({game.headers["FEN"] for game in games}) == 4
    assert (result["wins"], result["losses"], result["pentanomial"]) == (4, 4, [0, 0, 4, 0, 0])

    run_keelback(*arguments[:-1], 10, cwd=tmp_path, status=None)
    assert rounds(results(tmp_path)[0]) == list(range(1, 11))


def test_a_hung_engine_dies_even_if_the_runner_and_its_workers_are_killed(tmp_path):
    hung = scripted("--fault", "hang", "--child", "--log", tmp_path)
    with start_keelback(
        *match_arguments(tmp_path, hung, hung), "--depth", 1, cwd=tmp_path
    ) as runner:
        wait_until(lambda: any("asleep" in lines for lines in logged(tmp_path)))
        doomed = [psutil.Process(runner.pid), *psutil.Process(runner.pid).children()]
        for process in doomed:
            process.suspend()  # so that none can clean up after another
        for process in doomed:
            with contextlib.suppress(psutil.NoSuchProcess):  # a launcher takes its child with it
                process.kill()
    wait_until(lambda: not engines_running(tmp_path))


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_reports_the_games_so_far(tmp_path):
    with start_keelback(*gated_match(tmp_path, 8), cwd=tmp_path) as runner:
        wait_until(lambda: any(lines.count("ucinewgame") == 3 for lines in logged(tmp_path)))
        runner.send_signal(signal.SIGINT)
        output, errors = runner.communicate(timeout=PATIENCE)
    assert runner.returncode == 130
    assert "Traceback" not in errors
    assert "Games     2 " in output
    assert results(tmp_path)[1]["finished"] is False
    assert not engines_running(tmp_path)


def test_a_cluster_finishes_the_match_when_a_worker_is_killed(tmp_path, distributed):
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        arguments = [*gated_match(tmp_path, 10), "--scheduler", cluster.scheduler_address]
        with start_keelback(*arguments, cwd=tmp_path) as runner:
            wait_until(lambda: games_written(tmp_path) == 4 or runner.poll() is not None)
            psutil.Process(min(client.run(os.getpid).values())).kill()
            (tmp_path / "gate").touch()
            _, errors = runner.communicate(timeout=PATIENCE)
        assert runner.returncode == 0, errors
        wait_until(lambda: not engines_running(tmp_path))
    games, result = results(tmp_path)
    assert rounds(games) == list(range(1, 11))
    assert {game.headers["Termination"] for game in games} == {"normal"}
    assert result["pentanomial"] == [0, 0, 5, 0, 0]


def test_engines_that_nobody_comes_back_for_quit(tmp_path, monkeypatch):
    async def borrow_once(pool, spec):
        async with pool.borrow(spec):
            return engines_running(tmp_path)

    monkeypatch.setattr(engine_pool, "IDLE_SECONDS", 0)
    spec = EngineSpec(scripted("--log", tmp_path), EngineLimits())
    assert engine_pool.run_job("abandoned", borrow_once, spec)
    wait_until(lambda: not engines_running(tmp_path))


def open_journal(folder, overwrite=False, settings=SETTINGS, more_outputs=()):
    pgn = folder / "games.pgn"
    journal = Journal(folder / "state", [pgn, *more_outputs], pgn, overwrite)
    journal.begin(settings)
    return journal


def add_game(journal, number):
    journal.add(GameRecord(number, 0, 1, "1-0", None, 1, 0.0, 0.0), f"game {number} é\n")


@pytest.fixture
def two_games(tmp_path):
    journal = open_journal(tmp_path)
    add_game(journal, 1)
    add_game(journal, 2)
    return tmp_path


def test_a_kill_in_the_middle_of_any_write_is_repaired(two_games):
    state, pgn = two_games / "state", two_games / "games.pgn"
    whole_state, whole_pgn = state.read_bytes(), pgn.read_bytes()
    last_record = whole_state.rindex(b'{"game"')
    one_game = len(whole_pgn) // 2
    kills = [(cut, one_game) for cut in range(last_record, len(whole_state), 23)]
    kills += [(len(whole_state), cut) for cut in range(one_game, len(whole_pgn))]
    for state_bytes, pgn_bytes in kills:
        state.write_bytes(whole_state[:state_bytes])
        pgn.write_bytes(whole_pgn[:pgn_bytes])
        journal = open_journal(two_games)
        if len(journal.games) == 1:
            add_game(journal, 2)
        assert pgn.read_bytes() == whole_pgn
        assert [game.number for game in open_journal(two_games).games] == [1, 2]


def test_other_settings_are_refused_by_name(two_games):
    other = {"engines": [{"limits": "depth=1"}, {"limits": "depth=2"}]}
    with pytest.raises(KeelbackError, match='engines 2 limits was "depth=1", and is now "depth=2"'):
        open_journal(two_games, settings=other)
    assert open_journal(two_games, overwrite=True, settings=other).games == []
    assert (two_games / "games.pgn").read_text() == ""


@pytest.mark.parametrize(
    ("name", "change", "complaint"),
    [
        ("games.pgn", lambda text: text + b"my notes", "was changed"),
        ("games.pgn", lambda text: text.replace(b"game 1", b"mine 1"), "was changed"),
        ("state", lambda text: b"", "already exists"),
        ("state", lambda text: text[: text.index(b'{"game"')], "already exists"),
        ("state", lambda text: b"my notes", "not the state of a match"),
        ("state", lambda text: text.replace(b'"1-0"', b'"2-0"'), "damaged"),
        ("state", lambda text: text.replace(b'"version": 2', b'"version": 3'), "version 3"),
    ],
)
def test_files_that_changed_are_left_alone(two_games, name, change, complaint):
    (two_games / name).write_bytes(change((two_games / name).read_bytes()))
    before = {file: file.read_bytes() for file in two_games.iterdir()}
    with pytest.raises(KeelbackError, match=complaint):
        open_journal(two_games)
    assert {file: file.read_bytes() for file in two_games.iterdir()} == before


def test_resuming_does_not_adopt_another_result(two_games):
    (two_games / "other.json").write_text("{}")
    with pytest.raises(KeelbackError, match="already exists"):
        open_journal(two_games, more_outputs=[two_games / "other.json"])


def test_two_runs_cannot_share_a_state_file(tmp_path):
    state = tmp_path / "state"
    with sole_use(state), pytest.raises(KeelbackError, match="another match"), sole_use(state):
        pass
    assert not list(tmp_path.iterdir())

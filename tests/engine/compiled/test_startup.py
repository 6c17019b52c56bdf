"""Starting from a built package, whatever state the cache and the machine are in."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import keelback

from support.commands import KEELBACK, run_keelback, wait_until
from support.uci_client import Client

MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
SCORE_A_PAWN = """
import chess
from keelback.engine.reference.piece_square import evaluate
print(evaluate(chess.Board("4k3/8/8/8/8/8/4P3/4K3 w - - 0 1")))
"""
TAKE_A_TRAINING_STEP = """
import numpy as np
from keelback.training.learning.adam import Adam, pace_of
adam = Adam(np.ones(16, np.float32))
adam.step(np.ones((1, 16), np.float32), pace_of(1, 0.25, 0))
print(round(float(adam.weights[0]), 3))
"""
HELD_UP_ENGINE = """
import os, sys, time
from keelback.__main__ import main
from keelback.engine.compiled import loader

def wait_for_core(load=loader.wait_for_core):
    while os.path.exists("hold"):
        time.sleep(0.02)
    load()

loader.wait_for_core = wait_for_core
sys.exit(main())
"""


class Installation:
    """A copy of the package with an empty cache."""

    def __init__(self, home, source):
        self.home, self.cache = home, home / "cache"
        for package in ("common", "engine", "training", "uci"):
            shutil.copytree(source / package, home / "keelback" / package)
        for module in ("__init__.py", "__main__.py"):
            shutil.copy(source / module, home / "keelback")
        self.environment = os.environ | {"KEELBACK_CACHE_DIR": str(self.cache)}
        self.environment["PYTHONPATH"] = str(home)

    def break_library(self, name):
        (self.home / f"{name}.py").write_text(f"raise OSError('{name} is broken')")

    def start(self, command=KEELBACK):
        return Client(command, env=self.environment, cwd=self.home)

    def python(self, *words):
        return subprocess.check_output([sys.executable, *words], env=self.environment, text=True)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    built = Installation(tmp_path_factory.mktemp("built"), Path(keelback.__file__).parent)
    built.python("-m", "keelback.engine.core.compiler.ship", "keelback.engine.core")
    return built.home / "keelback"


@pytest.fixture
def installation(built, tmp_path):
    return Installation(tmp_path, built)


@pytest.mark.parametrize("can_write", [True, False])
def test_the_first_search_ever_is_a_full_one_and_needs_no_numba(installation, engine, can_write):
    installation.break_library("numba")
    if not can_write:
        installation.cache.write_text("a file, where the folder should be")
    expected = engine.search("depth 11").last["nodes"]
    for _ in range(2):
        with installation.start() as fresh:
            answer = fresh.search("depth 11")
        assert (answer.last["nodes"], answer.notes) == (expected, [])


def test_warmup_fills_the_cache_once(installation):
    assert run_keelback("warmup", env=installation.environment).stdout.startswith("Compiled in")
    again = run_keelback("warmup", env=installation.environment)
    assert again.stdout.startswith("Already compiled") and str(installation.cache) in again.stdout


def test_an_edit_is_compiled_even_if_numba_is_told_not_to(installation):
    before = int(installation.python("-c", SCORE_A_PAWN))
    source = installation.home / "keelback" / "engine" / "core" / "eval" / "pst.py"
    source.write_text(source.read_text().replace("return score if", "return score + 7 if"))
    installation.environment["NUMBA_DISABLE_JIT"] = "1"
    assert int(installation.python("-c", SCORE_A_PAWN)) == before + 7


@pytest.mark.parametrize("script", [SCORE_A_PAWN, TAKE_A_TRAINING_STEP], ids=["core", "training"])
def test_damaged_code_is_built_again(installation, script):
    expected = installation.python("-c", script)
    [path] = installation.cache.iterdir()
    sound = path.read_bytes()
    for damaged in b"", sound[:40], sound[:200] + bytes(100) + sound[300:]:
        path.write_bytes(damaged)
        assert installation.python("-c", script) == expected
        assert path.read_bytes() != damaged


def test_without_llvm_plain_python_mates_and_says_why_and_keeps_the_cache(installation):
    run_keelback("warmup", env=installation.environment)
    cached = set(installation.cache.iterdir())
    installation.break_library("llvmlite")
    script = f"uci\nposition fen {MATE_IN_ONE}\ngo depth 50\nposition startpos\ngo wtime 9000000\n"
    done = run_keelback(input=script, env=installation.environment)
    assert "llvmlite is broken" in done.stdout.splitlines()[0] and "is broken" in done.stderr
    assert "info string ERROR" in done.stdout
    assert "bestmove a1a8" in done.stdout and done.stdout.count("bestmove") == 2
    assert "is broken" in run_keelback("warmup", env=installation.environment, status=1).stderr
    assert set(installation.cache.iterdir()) == cached


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits")
@pytest.mark.parametrize("limit", ["-f 20", "-v 500000"])
def test_it_mates_on_a_full_disk_and_in_little_memory(installation, limit):
    command = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *KEELBACK]
    script = f"isready\nposition fen {MATE_IN_ONE}\ngo depth 5\n"
    output = subprocess.check_output(command, input=script, env=installation.environment, text=True)
    assert "bestmove a1a8" in output
    assert not list(installation.cache.glob("*.part"))


def test_a_clock_does_not_wait_for_a_long_compile(installation):
    (installation.home / "hold").touch()
    with installation.start([sys.executable, "-c", HELD_UP_ENGINE]) as engine:
        answer = engine.search("wtime 5000 btime 5000", MATE_IN_ONE)
        assert answer.move == "a1a8" and "still compiling" in answer.notes[0]
        engine.send("go infinite")
        engine.send("stop")
        engine.read_until("bestmove")
        (installation.home / "hold").unlink()
        wait_until(lambda: not engine.search("wtime 5000 btime 5000").notes)

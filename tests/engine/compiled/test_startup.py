"""Starting with a cache that is empty, damaged or cannot be written.

Compiling the real core is slow. So most of these run a copy of the package whose compiled
search is one small kernel, with a compile that the test can hold up for as long as it likes.
"""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import psutil
import pytest

import keelback

from support.commands import KEELBACK, PATIENCE, wait_until
from support.uci_client import Client

SMALL_CORE = """
import os, time
from pathlib import Path

from numba.core import event

from ..core.machine.jit import entry_point, load
from ..reference.searcher import ReferenceSearcher

HOME = Path(__file__).parents[3]


@entry_point
def double(number: int) -> int:
    return 2 * number


class HoldUp(event.Listener):
    def on_end(self, _):
        pass

    def on_start(self, compiler_pass):
        if compiler_pass.data["qualname"] == "double":
            (HOME / f"compiled-by-{os.getpid()}").touch()
            while (HOME / "hold").exists():
                time.sleep(0.02)


event.register("numba:run_pass", HoldUp())
ENTRY_POINTS = [("doubling", lambda: load(double))]


class CompiledSearcher(ReferenceSearcher):
    set_hash = set_threads = set_network = staticmethod(lambda value: value)
"""


class Installation:
    """Engines that share one cache. On leaving, their compile processes are ended too."""

    def __init__(self, home):
        self.home = home
        self.environment = os.environ | {"KEELBACK_CACHE_DIR": str(home / "cache")}
        self.environment["KEELBACK_TEST_HOME"] = str(home)

    def use_small_core(self):
        source, copy = Path(keelback.__file__).parent, self.home / "keelback"
        for package in ("common", "engine", "uci"):
            shutil.copytree(source / package, copy / package)
        for module in ("__init__.py", "__main__.py"):
            shutil.copy(source / module, copy)
        (copy / "engine" / "compiled" / "searcher.py").write_text(SMALL_CORE)
        paths = [str(self.home), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment["PYTHONPATH"] = os.pathsep.join(paths)
        return self

    def start(self):
        return Client(env=self.environment, cwd=self.home)

    def warmup(self):
        command = [*KEELBACK, "warmup"]
        return subprocess.run(
            command, env=self.environment, capture_output=True, text=True, check=True
        )

    def compilers(self):
        return [int(path.name.rpartition("-")[2]) for path in self.home.glob("compiled-by-*")]

    def children(self):
        """The compile processes that these engines started, even if the engines have gone."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                is_compiler = "keelback.engine.compiled.background" in process.cmdline()
                if is_compiler and process.environ().get("KEELBACK_TEST_HOME") == str(self.home):
                    found.append(process)
        return found


@pytest.fixture
def installation(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    for child in installation.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


@pytest.fixture(scope="module")
def warm_cache(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("warm")).use_small_core()
    output = installation.warmup()
    assert "compiling 1/1: doubling" in output.stderr
    assert output.stdout.startswith("Compiled in")
    assert len(installation.compilers()) == 1
    return installation.home / "cache"


def plays_compiled(engine):
    notes = engine.search("depth 1").notes
    assert all("reference search plays" in note for note in notes)
    return not notes


def test_the_real_engine_plays_while_it_compiles(installation):
    with installation.start() as engine:
        engine.send("uci")
        engine.read_until("uciok")
        engine.sync()
        [note] = engine.search("wtime 1000 btime 1000").notes
        assert "reference search plays" in note
        [child] = installation.children()
        if os.name == "posix":
            wait_until(lambda: child.nice() > 0)
        engine.send("quit")
        assert engine.process.wait(PATIENCE) == 0
        assert child.is_running()


def test_engines_started_together_compile_once_and_outlast_the_one_that_did(installation):
    installation.use_small_core()
    (installation.home / "hold").touch()
    with contextlib.ExitStack() as stack:
        engines = [stack.enter_context(installation.start()) for _ in range(3)]
        for engine in engines:
            engine.send("uci")
        assert not any(plays_compiled(engine) for engine in engines)
        wait_until(installation.compilers)
        [compiler] = installation.compilers()
        ancestors = [process.pid for process in psutil.Process(compiler).parents()]
        [owner] = [engine for engine in engines if engine.process.pid in ancestors]
        owner.send("quit")
        owner.process.wait(PATIENCE)
        engines.remove(owner)

        (installation.home / "hold").unlink()
        wait_until(lambda: all(plays_compiled(engine) for engine in engines))
    assert installation.compilers() == [compiler]


def test_a_killed_compile_is_started_again(installation):
    installation.use_small_core()
    (installation.home / "hold").touch()
    with installation.start() as engine:
        engine.sync()
        wait_until(installation.compilers)
        psutil.Process(installation.compilers()[0]).kill()
        (installation.home / "hold").unlink()
        wait_until(lambda: plays_compiled(engine))


def test_a_warm_cache_serves_the_first_move(installation, warm_cache):
    installation.use_small_core()
    shutil.copytree(warm_cache, installation.home / "cache")
    with installation.start() as engine:
        assert plays_compiled(engine)
    assert installation.warmup().stdout.startswith("Already compiled")
    assert installation.compilers() == []


def change_one_byte(folder):
    [path] = folder.glob("*double*.nbc")
    data = bytearray(path.read_bytes())
    data[len(data) // 4] ^= 0xFF
    path.write_bytes(data)


def truncate_unsealed_files(folder):
    (folder / "finished.json").unlink()
    for path in folder.glob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])


def scramble_seal(folder):
    (folder / "finished.json").write_bytes(b"\xff[")


@pytest.mark.parametrize("damage", [change_one_byte, truncate_unsealed_files, scramble_seal])
def test_a_damaged_cache_is_rebuilt_while_the_engine_plays(installation, warm_cache, damage):
    installation.use_small_core()
    [folder] = shutil.copytree(warm_cache, installation.home / "cache").iterdir()
    damage(folder)
    (installation.home / "hold").touch()
    with installation.start() as engine:
        assert not plays_compiled(engine)
        (installation.home / "hold").unlink()
        wait_until(lambda: plays_compiled(engine))


def test_a_temporary_cache_serves_if_the_usual_one_cannot_be_written(installation):
    installation.use_small_core()
    (installation.home / "cache").write_text("a file, where the folder should be")
    (installation.home / "temporary").mkdir()
    installation.environment["TMPDIR"] = str(installation.home / "temporary")
    with installation.start() as engine:
        wait_until(lambda: plays_compiled(engine))
    assert list((installation.home / "temporary").glob("*/*/finished.json"))

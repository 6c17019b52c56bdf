import ctypes
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from keelback.engine.compiled.loader import wait_for_core

from support.uci_client import Client

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Background jobs ignore Ctrl-C, and nohup's ignore SIGHUP. The tests that send them would hang.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"):
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data, which is optional."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the optional test data in ../shared/data is absent")
    return SHARED_DATA


@pytest.fixture(scope="session")
def installed():
    """Find another chess program by name, or skip the test."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/games")
        if not path:
            pytest.skip(f"{name} is not installed")
        return path

    return find


@pytest.fixture
def distributed():
    if sys.platform == "win32" and hasattr(ctypes.cdll.ntdll, "wine_get_version"):
        pytest.skip("Dask waits for the coarse ticks of Windows' clock, which Wine's lacks")
    return pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def process():
    wait_for_core()
    with Client() as client:
        yield client


@pytest.fixture
def engine(process):
    """A UCI engine with its default settings. Some modules have an `engine` of their own."""
    yield process.reset()
    process.sync()  # no second bestmove


@pytest.fixture(scope="session")
def teacher_file(installed, tmp_path_factory):
    """The network of an installed Stockfish 15.1."""
    folder = tmp_path_factory.mktemp("teacher")
    script = "export_net teacher.nnue\n"
    done = subprocess.run(
        installed("stockfish"), input=script, cwd=folder, capture_output=True, text=True
    )
    if not done.stdout.startswith("Stockfish 15.1"):
        pytest.skip("the installed Stockfish is not version 15.1")
    return folder / "teacher.nnue"

"""Running the `keelback` command as a user does, and waiting for what it does."""

import subprocess
import sys
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
SELF_PLAY = ["--evaluation", "pst", "--nodes", "100", "--concurrency", "2"]  # for `datagen`
DATA = ROOT / "tests" / "data"
KEELBACK = [sys.executable, "-P", "-m", "keelback"]
PATIENCE = 300  # seconds; only a failing test waits this long


def start_keelback(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*KEELBACK, *map(str, words)], text=True, **pipes, **options)


def run_keelback(*words, status=0, **options):
    """With `status=None`, any exit status will do."""
    command = [*KEELBACK, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert status in (None, done.returncode), done.stderr
    return done


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

"""Time the start-up: `python tools/time_startup.py`. It is a benchmark, so it asserts nothing."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KEELBACK = str(Path(sys.executable).with_name("keelback"))
ROUNDS = 7


def time_answers(go, environment=None):
    """Seconds for each of uciok, readyok and bestmove, the first counted from the launch."""
    seconds, since = [], time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [KEELBACK], stdin=pipe, stdout=pipe, text=True, env=environment
    ) as engine:
        for command, answer in ("uci", "uciok"), ("isready", "readyok"), (go, "bestmove"):
            print(command, file=engine.stdin, flush=True)
            while not engine.stdout.readline().startswith(answer):
                pass
            seconds.append(time.perf_counter() - since)
            since += seconds[-1]
    return seconds


def time_command(*command, environment=None):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=environment)
    return time.perf_counter() - started


def main():
    time_command(KEELBACK, "warmup")
    rounds = [
        (sum(time_answers("go depth 1")), time_command(sys.executable, "-c", "import numba, chess"))
        for _ in range(ROUNDS)
    ]
    ours, imports = map(statistics.median, zip(*rounds, strict=True))
    print(f"warm: first move {ours:.2f} s, imports {imports:.2f} s, ratio {ours / imports:.2f}")

    with tempfile.TemporaryDirectory() as folder:
        empty = os.environ | {"KEELBACK_CACHE_DIR": f"{folder}/alone"}
        print(f"compile: {time_command(KEELBACK, 'warmup', environment=empty):.1f} s")
        empty = os.environ | {"KEELBACK_CACHE_DIR": f"{folder}/together"}
        with ThreadPoolExecutor(4) as pool:
            runs = pool.map(time_answers, ["go wtime 1000 btime 1000"] * 4, [empty] * 4)
        slowest = map(max, zip(*runs, strict=True))
        print(
            "four cold, at worst: uciok {:.2f} s, readyok {:.2f} s, move {:.2f} s".format(*slowest)
        )
        time_command(KEELBACK, "warmup", environment=empty)  # lets their compiler finish


if __name__ == "__main__":
    main()

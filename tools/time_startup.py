"""Time the start-up of an installed wheel or a stand-alone build. It asserts nothing.

python tools/time_startup.py PATH/TO/keelback
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 9


def first_move(command, cache):
    """Seconds from the launch, through the greeting that a GUI makes."""
    started, pipe = time.perf_counter(), subprocess.PIPE
    environment = os.environ | {"KEELBACK_CACHE_DIR": cache}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment) as engine:
        for line, answer in ("uci", "uciok"), ("isready", "readyok"), ("go depth 1", "bestmove"):
            print(line, file=engine.stdin, flush=True)
            if not any(each.startswith(answer) for each in engine.stdout):
                sys.exit(f"the engine ended without {answer}")
        return time.perf_counter() - started


def imports():
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numba, chess"], check=True)
    return time.perf_counter() - started


def one_round(command):
    with tempfile.TemporaryDirectory() as cache:
        return first_move(command, cache), first_move(command, cache), imports()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="+")
    command = parser.parse_args().command
    rounds = [one_round(command) for _ in range(ROUNDS)]
    first, later, peer = map(statistics.median, zip(*rounds, strict=True))
    print(f"first move {later:.2f} s: {later / peer:.2f} times `import numba, chess`")
    print(f"with an empty cache: {first - later:.2f} s more")

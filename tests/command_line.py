"""Running the `keelback` command as a user does."""

import subprocess
import sys

KEELBACK = [sys.executable, "-P", "-m", "keelback"]


def run_keelback(*words, status=0, **options):
    command = [*KEELBACK, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done

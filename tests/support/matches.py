"""What the tests of `keelback match` and `keelback epd` share."""

import json
import shlex
import sys
from pathlib import Path

import chess.pgn

from .commands import is_running, run_keelback

# White mates in one in each, so a game between scripted engines is a single move.
QUICK_MATES = [f"{file}k{7 - file}/8/{file}K{7 - file}/8/8/8/8/7R w - -" for file in range(1, 6)]


def scripted(*arguments, script="scripted_engine.py"):
    """The command of a scripted engine."""
    script = Path(__file__).with_name(script)
    return shlex.join([Path(sys.executable).as_posix(), script.as_posix(), *map(str, arguments)])


def match_arguments(folder, *engines, openings=QUICK_MATES):
    """An engine is a command, or a list of a command and its settings."""
    (folder / "starts.epd").write_text("\n".join(openings))
    arguments = ["match", "--openings", "starts.epd", "--pgn", "games.pgn", "--json", "result.json"]
    for engine in engines:
        arguments += ["--engine", *([engine] if isinstance(engine, str) else engine)]
    return arguments


def read_pgn(path):
    """With python-chess alone, as a user's script would."""
    with path.open(encoding="utf-8") as file:
        games = list(iter(lambda: chess.pgn.read_game(file), None))
    assert not any(game.errors for game in games)
    return games


def results(folder):
    return read_pgn(folder / "games.pgn"), json.loads((folder / "result.json").read_text())


def play(folder, engines, *flags, openings=QUICK_MATES):
    done = run_keelback(
        *match_arguments(folder, *engines, openings=openings), *flags, cwd=folder, status=None
    )
    assert done.returncode == 0, done.stderr
    return done, *results(folder)


def games_written(folder):
    pgn = folder / "games.pgn"
    return pgn.read_text().count("[Event ") if pgn.exists() else 0


def logged(folder):
    """The lines that each scripted engine received."""
    return [log.read_text().splitlines() for log in folder.iterdir() if log.name.isdigit()]


def engines_running(folder):
    return [
        log.name for log in folder.iterdir() if log.name.isdigit() and is_running(int(log.name))
    ]

"""The result of a test suite, for a reader and as JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ...common.table import format_table
from .answers import Answer, MateClaim
from .puzzles import Puzzle

JSON_VERSION = 1

_SERIAL_NUMBER = re.compile(r"[\s.]*\d+$")  # what is left of an id without it is the theme


def summary(answers: Sequence[Answer]) -> str:
    lines = []
    if misses := [_miss(answer) for answer in answers if not answer.is_solved]:
        heading = ["Missed", "Wanted", "Played", "Score"]
        lines += [format_table([heading, *misses], left_columns=3), ""]
    if len(themes := _themes(answers)) > 1:
        rows = [[theme, _fraction(*points)] for theme, points in themes.items()]
        lines += [format_table([["Theme", "Points"], *rows]), ""]
    lines.append(f"Solved    {_fraction(len(answers) - len(misses), len(answers))}")
    points, max_points = _points(answers)
    if max_points:
        lines.append(f"Points    {_fraction(points, max_points)}")
    if mates := _mates(answers):
        lines.append(
            f"Mates     {_fraction(mates['found'], mates['positions'])} found:"
            f" {mates['exact']} exact, {mates['longer']} longer, {mates['shorter']} shorter than"
            f" the suite's; {mates['wrong_sign']} with the wrong sign"
        )
    if failures := sum(bool(answer.failure) for answer in answers):
        lines.append(f"Failures  {failures}")
    return "\n".join(lines)


def to_json(answers: Sequence[Answer]) -> dict[str, Any]:
    points, max_points = _points(answers)
    return {
        "version": JSON_VERSION,
        "positions": len(answers),
        "solved": sum(answer.is_solved for answer in answers),
        "points": points,
        "max_points": max_points,
        "mates": _mates(answers),
        "failures": sum(bool(answer.failure) for answer in answers),
        "answers": [
            {
                "line": answer.puzzle.line,
                "id": answer.puzzle.id,
                "solved": answer.is_solved,
                "wanted": _wanted(answer.puzzle),
                "played": answer.move and answer.puzzle.board.san(answer.move),
                "score": _score(answer) or None,
                "depth": answer.thought.depth,
                "seconds": round(answer.thought.seconds, 4),
                "points": answer.points,
                "mate": answer.mate_claim,
                "failure": answer.failure or None,
            }
            for answer in answers
        ],
    }


def _miss(answer: Answer) -> list[str]:
    played = answer.puzzle.board.san(answer.move) if answer.move else answer.failure
    return [answer.puzzle.id, _wanted(answer.puzzle), played, _score(answer)]


def _wanted(puzzle: Puzzle) -> str:
    words = [puzzle.board.san(move) for move in puzzle.best]
    if puzzle.points and not words:
        words = [puzzle.board.san(max(puzzle.points, key=puzzle.points.__getitem__))]
    words += [f"not {puzzle.board.san(move)}" for move in puzzle.avoid]
    if puzzle.mate:
        words.append(f"#{puzzle.mate}")
    return ", ".join(words)


def _score(answer: Answer) -> str:
    score = answer.thought.score
    if score is None:
        return ""
    return f"#{score.mate()}" if score.is_mate() else f"{score.score(mate_score=0) / 100:+.2f}"


def _points(answers: Sequence[Answer]) -> tuple[int, int]:
    return sum(answer.points for answer in answers), sum(answer.max_points for answer in answers)


def _themes(answers: Sequence[Answer]) -> dict[str, tuple[int, int]]:
    themes = defaultdict(list)
    for answer in answers:
        if answer.max_points:
            themes[_SERIAL_NUMBER.sub("", answer.puzzle.id[:200])].append(answer)
    return {theme: _points(members) for theme, members in themes.items()}


def _mates(answers: Sequence[Answer]) -> dict[str, int] | None:
    claims = Counter(answer.mate_claim for answer in answers if answer.mate_claim)
    if not claims:
        return None
    found = claims.total() - claims[MateClaim.NONE] - claims[MateClaim.WRONG_SIGN]
    counts = {claim.value: claims[claim] for claim in MateClaim}
    return {"positions": claims.total(), "found": found, **counts}


def _fraction(part: int, whole: int) -> str:
    return f"{part}/{whole} ({part / whole:.1%})"

"""Counts how many of the blunders in one review of some games are marked in another.

A mark is false if the standard leaves that move unmarked.

python tools/compare_blunders.py STANDARD.pgn OTHER.pgn
"""

import argparse
from collections import Counter

from keelback import KeelbackError
from keelback.analysis.review.judgement import NAGS
from keelback.common.table import format_table
from keelback.common.textfile import TextFile
from keelback.formats.notation import numbered
from keelback.formats.pgn import parse_game
from keelback.formats.pgn_games import split_games


def verdicts(path):
    """Each move of the file, by name, with its verdict or "unmarked"."""
    found = {}
    for entry in split_games(TextFile(path)):
        try:
            game = parse_game(entry, null_moves=True)
        except KeelbackError:
            continue  # `analyse` has said why, and copied it without verdicts
        for node in game.mainline():
            names = [str(verdict) for verdict, nag in NAGS.items() if nag in node.nags]
            move = f"game {entry.number}, {numbered(node.parent.board(), node.move)}"
            found[move] = names[-1] if names else "unmarked"
    return found


def compare(standard_path, other_path):
    standard, other = verdicts(standard_path), verdicts(other_path)
    if standard.keys() != other.keys():
        raise SystemExit("the two files do not hold the same games")
    serious = ("mistake", "blunder")
    rows = [["Move", standard_path, other_path]]
    rows += [
        [move, standard[move], other[move]]
        for move in standard
        if standard[move] in serious or other[move] in serious
    ]
    lines = [format_table(rows), ""]
    # Strong players blunder so seldom that the lesser verdicts are worth counting too.
    for verdict in ("blunder", "mistake", "inaccuracy"):
        seen = Counter(other[move] for move in standard if standard[move] == verdict)
        marked = seen.total() - seen["unmarked"]
        lines.append(f"{verdict}: {marked} of {seen.total()} marked too, {seen[verdict]} alike")
    for verdict in ("blunder", "mistake", "inaccuracy"):
        seen = Counter(standard[move] for move in other if other[move] == verdict)
        lines.append(f"false {verdict}: {seen['unmarked']} of {seen.total()}")
    return "\n".join([*lines, f"moves: {len(standard)}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("standard")
    parser.add_argument("other")
    arguments = parser.parse_args()
    print(compare(arguments.standard, arguments.other))

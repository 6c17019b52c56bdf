"""Counts how many of the blunders in one review of some games are marked in another.

python tests/compare_blunders.py STANDARD.pgn OTHER.pgn
"""

import argparse
from collections import Counter

from keelback.analysis.judgement import Verdict
from keelback.analysis.notation import numbered
from keelback.openings.pgn import read_games


def verdicts(path):
    """Each move of the file, by name, with its verdict or "unmarked"."""
    found = {}
    for entry in read_games(path):
        for node in entry.game.mainline() if entry.game else ():
            names = [verdict.name.lower() for verdict in Verdict if verdict.nag in node.nags]
            move = f"game {entry.number}, {numbered(node.parent.board(), node.move)}"
            found[move] = names[-1] if names else "unmarked"
    return found


def compare(standard_path, other_path):
    standard, other = verdicts(standard_path), verdicts(other_path)
    if standard.keys() != other.keys():
        raise SystemExit("the two files do not hold the same games")
    lines = [
        f"{move:<26}{standard[move]:<12}{other[move]}"
        for move in standard
        if "blunder" in (standard[move], other[move])
    ]
    for first, second, names in (
        (standard, other, (standard_path, other_path)),
        (other, standard, (other_path, standard_path)),
    ):
        seen = Counter(second[move] for move in first if first[move] == "blunder")
        lines.append(
            f"Of {seen.total()} blunders in {names[0]}, {names[1]} marks"
            f" {seen.total() - seen['unmarked']}, and {seen['blunder']} as blunders."
        )
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("standard")
    parser.add_argument("other")
    arguments = parser.parse_args()
    print(compare(arguments.standard, arguments.other))

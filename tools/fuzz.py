"""Fuzz one reader with atheris. Anything but a result or a KeelbackError is a finding.

pip install atheris
python tools/fuzz.py pgn|epd|fen|openings|uci -max_total_time=600 -timeout=5
"""

import sys
import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["keelback"]):
    import chess

    from keelback.bench.suite.puzzles import parse_puzzle
    from keelback.common.errors import KeelbackError
    from keelback.formats.pasted import looks_like_a_position, parse_pasted
    from keelback.formats.pgn import parse_game
    from keelback.formats.pgn_export import game_text
    from keelback.formats.pgn_games import split_games
    from keelback.formats.positions import position_lines
    from keelback.openings.starts import Starts
    from keelback.uci.parse import find_command, parse_go, parse_setoption
    from keelback.uci.position import CurrentPosition

EPD = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6"
GAME = f"""; a title
[Event "a \\"b\\""] ; note
[Variant "Chess960"]
[FEN {EPD} 0 1]

{{c}} 1. ed e.p. +/- (1. O-O!? 00 $14 (1... -- 2. b8=Q+)) (1. bxR=N) Ra8-d8 2. ♔e2 ½-½
"""
PUZZLES = f'{EPD} bm O-O; am exd6; dm 3; hmvc 0; fmvn 9; id "x"; c8 "10"; c9 "a1a8"; c0 "Kd1=3";'
SEEDS = {
    "pgn": [GAME, "1. e4 e5 2. Nf3 {a\n\n[Event ]} Nc6 ; x\n3. Bb5 a6 4. BxN dxB 1-0\n1. d4 *"],
    "epd": [PUZZLES, f'title\n"{EPD} 0 1 moves e1g1; bm #-2"'],
    "fen": [f'[FEN "{EPD} 0 1"]', EPD[:-8], f"lichess.org/analysis/{EPD.replace(' ', '_')}?a"],
    "openings": [GAME, PUZZLES, "e2e4 c7c5\nd4 d5", "startpos moves e2e4"],
    "uci": [
        f"position fen {EPD} 0 1 moves e5d6 0000\nchess960\nposition startpos x moves e2e4",
        "setoption name Hash value 1\ngo wtime 1 binc -2 mate 3 ponder searchmoves e2e4 depth",
    ],
}
SCRATCH = tempfile.TemporaryDirectory()


def lines_of(data):
    return data.decode(errors="replace").replace("\r", "\n").split("\n")


def pgn(data):
    for text in split_games(lines_of(data)):
        try:
            game = parse_game(text, null_moves=True)
        except KeelbackError:
            continue
        (written,) = split_games(game_text(game).split("\n"))
        again = parse_game(written, null_moves=True)
        assert list(again.mainline_moves()) == list(game.mainline_moves())


def epd(data):
    for number, line in position_lines(lines_of(data)):
        with suppress(KeelbackError):
            puzzle = parse_puzzle(number, line)
            assert all(map(puzzle.board.is_legal, [*puzzle.best, *puzzle.avoid, *puzzle.points]))


def fen(data):
    text = data.decode(errors="surrogateescape")  # as a command line is
    looks_like_a_position(text)
    with suppress(KeelbackError):
        assert not parse_pasted(text, lambda _: None).was_into_check()


def openings(data):
    path = Path(SCRATCH.name, "openings")
    path.write_bytes(data)
    with suppress(KeelbackError):
        for start in islice(Starts(path, plies=6, chess960=len(data) % 2 == 0), 3):
            assert any(start.board().legal_moves)


def uci(data):
    position = CurrentPosition()
    readers = {
        "position": position.set,
        "chess960": lambda text: position.set_chess960(not text),
        "setoption": parse_setoption,
        "go": lambda text: parse_go(text).limits(chess.WHITE, None),
    }
    for line in lines_of(data):
        if found := find_command(line, readers):
            with suppress(KeelbackError):
                readers[found[0]](found[1])


if __name__ == "__main__":
    program, reader, *flags = sys.argv
    corpus = Path(SCRATCH.name, "corpus")
    corpus.mkdir()
    for number, seed in enumerate(SEEDS[reader]):
        (corpus / str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([program, str(corpus), *flags], globals()[reader])
    atheris.Fuzz()

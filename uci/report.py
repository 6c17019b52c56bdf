"""The text of what the engine says."""

import chess
import chess.polyglot

from ..engine.driver.wdl import WinModel
from ..engine.result import Line, Result

NO_MOVE = "(none)"
BOUNDS = {"exact": "", "lower": " lowerbound", "upper": " upperbound"}

HELP = """\
Keelback is a chess engine. It is meant to be run by a GUI, but you can type these commands:
  uci                            list the options
  setoption name NAME value X    change an option
  isready                        answer once earlier commands are done
  ucinewgame                     forget earlier searches
  position startpos [moves ...]  set up a position; moves are written as e2e4 or e7e8q
  position fen FEN [moves ...]
  go [LIMIT ...]                 search; the limits are depth N, nodes N, movetime MS, mate N,
                                 wtime MS, btime MS, winc MS, binc MS, movestogo N,
                                 searchmoves MOVE ..., infinite and ponder
  stop                           end the search, and give the best move
  ponderhit                      turn pondering into a search on our own clock
  go perft N                     count the legal move sequences of length N
  d                              draw the board
  eval                           give the static evaluation
  bench [DEPTH]                  search fixed positions, and give the nodes and speed
  genfens N seed S book None     print N random openings, for OpenBench
  quit                           exit
For matches, analysis and training, quit and run `keelback --help`."""


def info_lines(result: Result, show_wdl: bool) -> list[str]:
    """One complete line for each variation. `pv` comes last, because some GUIs stop there."""
    nps = int(result.nodes / result.time) if result.time else 0
    totals = (
        f"nodes {result.nodes} nps {nps} hashfull {result.hashfull} tbhits {result.tbhits}"
        f" time {int(result.time * 1000)}"
    )
    return [
        f"info depth {line.depth} seldepth {result.seldepth} multipv {rank}"
        f" {_score(line, show_wdl)} {totals}{_pv(line)}"
        for rank, line in enumerate(result.lines, start=1)
    ]


def bestmove(pv: tuple[chess.Move, ...]) -> str:
    if len(pv) > 1:
        return f"bestmove {pv[0].uci()} ponder {pv[1].uci()}"
    return f"bestmove {pv[0].uci() if pv else NO_MOVE}"


def diagram(board: chess.Board) -> list[str]:
    rows = [f"{8 - index}  {row}" for index, row in enumerate(str(board).splitlines())]
    return [
        *rows,
        f"   {' '.join(chess.FILE_NAMES)}",
        f"Fen: {board.fen(shredder=board.chess960)}",
        f"Key: {chess.polyglot.zobrist_hash(board):016X}",
        f"Checkers: {' '.join(map(chess.square_name, board.checkers()))}".rstrip(),
    ]


def evaluation(board: chess.Board, score: int, name: str) -> str:
    """`score` is raw and for the side to move."""
    for_white = score if board.turn == chess.WHITE else -score
    pawns = WinModel(board).centipawns(for_white) / 100
    return f"Static evaluation: {pawns:+.2f} for White ({name}, raw score {for_white})"


def _score(line: Line, show_wdl: bool) -> str:
    score, wdl = line.score.relative, line.wdl.relative
    value = f"mate {score.mate()}" if score.is_mate() else f"cp {score.score()}"
    odds = f" wdl {wdl.wins} {wdl.draws} {wdl.losses}" if show_wdl else ""
    return f"score {value}{BOUNDS[line.bound]}{odds}"


def _pv(line: Line) -> str:
    return f" pv {' '.join(move.uci() for move in line.pv)}" if line.pv else ""

"""What each command does. These run one at a time, in the order that they were sent."""

import dataclasses

import chess

from ..common.errors import KeelbackError
from ..common.version import VERSION
from ..engine.compiled.loader import BackgroundLoader
from ..engine.driver.control import Control
from ..engine.driver.player import Player
from ..engine.driver.searchers import COMPILED_ALGORITHMS, Searchers
from ..engine.limits import Limits
from ..engine.result import Result
from . import openbench, perft, report
from .console import Console
from .parse import Go, parse_setoption
from .position import CurrentPosition
from .settings import Settings
from .stand_in import StandIn

BOOK_MOVE_DEPTH = 3  # a book move is searched only so that it comes with a score


class Session:
    def __init__(self, console: Console, loader: BackgroundLoader) -> None:
        self._console = console
        self._stand_in = StandIn(loader, console)
        self._searchers = Searchers(lambda: loader.is_loaded, console.note)
        self._player = Player(self._searchers)
        self._position = CurrentPosition()
        self._settings = Settings(self._player, self._position, console)

    def uci(self, _: str) -> None:
        self._console.send(
            f"id name Keelback {VERSION}{self._stand_in.label()}",
            "id author the Keelback developers",
            *(f"option name {o.name} type {o.declaration()}" for o in self._settings.options),
            "uciok",
        )

    def isready(self, _: str) -> None:
        try:
            self._stand_in.wait_for_readyok()
            self._searchers.prepare()
        finally:
            self._console.send("readyok")

    def setoption(self, text: str) -> None:
        self._settings.set(*parse_setoption(text))

    def ucinewgame(self, _: str) -> None:
        self._searchers.new_game()

    def position(self, text: str) -> None:
        if skipped := self._position.set(text):
            self._console.note(f"position ignores {' '.join(skipped)}")

    def draw(self, _: str) -> None:
        self._console.send(*report.diagram(self._position.board))

    def evaluate(self, _: str) -> None:
        board = self._position.board
        self._stand_in.wait_for_readyok()
        name = self._searchers.evaluation if self._plays_compiled() else "pst"
        self._console.send(report.evaluation(board, self._searchers.evaluate(board), name))

    def help(self, _: str) -> None:
        self._console.send(*report.HELP.splitlines())

    def bench(self, text: str) -> None:
        for line in openbench.bench(text):
            self._console.send(line)

    def genfens(self, text: str) -> None:
        for line in openbench.genfens(text):
            self._console.send(line)

    def go(self, go: Go, control: Control) -> None:
        """`control` is left stopped, before the last line is sent, to show that it is over."""
        for complaint in go.complaints:
            self._console.note(complaint)
        if "perft" in go.numbers:
            self._perft(go.numbers["perft"], control)
            return
        try:
            result = self._search(go, control)
            lines, pv = report.info_lines(result, self._settings.show_wdl), result.pv
        except Exception as error:  # whatever it was, a move must still be played
            self.complain(error)
            lines, pv = [], self._any_move()
        if go.infinite or control.pondering:
            self._console.send(*lines)
            lines = []
            control.wait_for_release(only_by_stop=go.infinite)
        control.stop()
        self._console.send(*lines, report.bestmove(pv))

    def complain(self, error: Exception) -> None:
        if isinstance(error, KeelbackError):
            self._console.note(str(error))
        else:
            self._console.note(f"internal error, please report it: {type(error).__name__}: {error}")

    def _search(self, go: Go, control: Control) -> Result:
        board = self._position.board
        limits = go.limits(board.turn, self._legal_searchmoves(board, go.searchmoves))
        self._stand_in.wait_to_search(limits, control)
        if not self._plays_compiled() and self._searchers.algorithm in COMPILED_ALGORITHMS:
            limits = self._stand_in.take_over(limits, go)
        if limits.clock is None:
            # A script may send `go` long before its turn comes. Only a real clock runs meanwhile.
            control.restart()
        if move := self._book_move(board, go, limits):
            limits = dataclasses.replace(limits, moves=[move], depth=BOOK_MOVE_DEPTH)
        return self._player.think(board, limits, control, self._settings.multipv, self._report)

    def _report(self, result: Result) -> None:
        self._console.send(*report.info_lines(result, self._settings.show_wdl))

    def _legal_searchmoves(self, board: chess.Board, texts: list[str]) -> list[chess.Move] | None:
        """None, which allows every move, if none of them is legal."""
        moves = []
        for text in dict.fromkeys(texts):
            try:
                move = board.parse_uci(text)
            except ValueError:
                move = chess.Move.null()
            if move:
                moves.append(move)
            else:
                self._console.note(f"searchmoves ignores {text}, which is not a legal move")
        return moves or None

    def _book_move(self, board: chess.Board, go: Go, limits: Limits) -> chess.Move | None:
        settings = self._settings
        is_analysis = go.infinite or settings.analyse_mode or settings.multipv > 1
        if not settings.book or is_analysis or limits.mate or limits.moves:
            return None
        try:
            move = settings.book.choose(board, best=settings.best_book_move, may_repeat=False)
        except KeelbackError as error:  # the file may have gone since it was chosen
            self.complain(error)
            return None
        if move:
            self._console.note(f"book move {move.uci()}")
        return move

    def _any_move(self) -> tuple[chess.Move, ...]:
        try:
            return tuple(self._position.board.legal_moves)[:1]
        except KeelbackError:
            return ()

    def _perft(self, depth: int, control: Control) -> None:
        try:
            self._stand_in.wait_to_search(Limits(), control)
            board, compiled = self._position.board, self._plays_compiled()
            total = 0
            for move, count in perft.divide(board, depth, control, compiled=compiled):
                self._console.send(f"{move.uci()}: {count}")
                total += count
        finally:
            control.stop()
        self._console.send("", f"Nodes searched: {total}")

    def _plays_compiled(self) -> bool:
        return self._searchers.is_compiled(self._searchers.current())

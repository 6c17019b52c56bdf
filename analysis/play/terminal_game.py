"""One game between a person at a terminal and the engine."""

import datetime
import io
import sys
from collections.abc import Callable
from pathlib import Path

import chess
import chess.pgn

from ...common.errors import KeelbackError
from ...common.outputs import check_outputs, write_atomically
from ...common.terminal import say
from ...engine.driver.skill import FULL_STRENGTH
from ...engine.result import Result
from ...formats.notation import numbered, score_text
from ...formats.pgn_export import game_text
from ..diagram import show_board
from .typed_move import parse_typed_move

HELP = f"""\
e4, Nf3, O-O, g1f3   make a move
hint                 ask for the best move
undo                 take back your last move
moves                list the legal moves
board                draw the board again
level N              change the level, from 0 to {FULL_STRENGTH}
save FILE            save the game as PGN, now and after every move
resign               give up the game
quit                 leave"""

Think = Callable[[chess.Board, int], Result]  # searches a position at a level


class TerminalGame:
    def __init__(
        self, board: chess.Board, human: chess.Color, level: int, think: Think, file: Path | None
    ) -> None:
        self._board = board
        self._human = human
        self._level = level
        self._think = think
        self._file = file
        self._resigned = False
        self._saved_pgn = ""

    def play(self) -> None:
        """The prompt stays after the end of the game, for `undo` and `save`."""
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(errors="replace")
        side = chess.COLOR_NAMES[self._human].title()
        say(f"You are {side}, against level {self._level}. Type a move, or help.")
        try:
            self._carry_on()
            while (line := self._read()).lower() not in ("quit", "exit"):
                try:
                    self._obey(line)
                except KeelbackError as error:
                    say(str(error))
        finally:
            # However the game was left, even by Ctrl-C, it is not lost.
            if self._board.move_stack and self._pgn() != self._saved_pgn:
                say(f"\n{self._pgn()}")

    def _read(self) -> str:
        try:
            return input("> " if self._ending() else "Your move: ").strip("\ufeff \t\r")
        except EOFError:
            say()
            return "quit"

    def _obey(self, line: str) -> None:
        match line.lower().split():
            case []:
                pass
            case ["help" | "?"]:
                say(HELP)
            case ["board"]:
                self._show()
            case ["undo"]:
                self._undo()
            case ["save", *_]:
                self._save_as(line[len("save") :].strip(" \t\"'"))
            case ["level", *words]:
                self._set_level(" ".join(words))
            case _ if self._ending():
                raise KeelbackError("the game is over; type undo, save FILE or quit")
            case ["moves"]:
                say(" ".join(sorted(map(self._board.san, self._board.legal_moves))))
            case ["hint"]:
                self._hint()
            case ["resign"]:
                self._resigned = True
                self._carry_on()
            case _:
                self._board.push(parse_typed_move(self._board, line))
                self._carry_on()

    def _carry_on(self) -> None:
        """Reply if it is the engine's turn, then show and save the game."""
        if self._board.turn != self._human and not self._ending():
            move = self._think(self._board, self._level).pv[0]
            say(f"Keelback plays {numbered(self._board, move)}")
            self._board.push(move)
        self._show()
        if self._file and (self._board.move_stack or self._saved_pgn):
            self._save(self._file)

    def _show(self) -> None:
        say()
        show_board(self._board, bottom=self._human)
        say()
        if ending := self._ending():
            say("{} {} Type undo, save FILE or quit.".format(*ending))
        elif self._board.is_check():
            say("You are in check.")

    def _hint(self) -> None:
        found = self._think(self._board, FULL_STRENGTH)
        say(f"Try {self._board.san(found.pv[0])} ({score_text(found.score.relative)} for you).")

    def _undo(self) -> None:
        if self._resigned:
            self._resigned = False
        else:
            plies = 2 if self._board.turn == self._human else 1
            if len(self._board.move_stack) < plies:
                raise KeelbackError("you have no move to take back")
            for _ in range(plies):
                self._board.pop()
        self._carry_on()

    def _set_level(self, text: str) -> None:
        if text not in map(str, range(FULL_STRENGTH + 1)):
            raise KeelbackError(f"the level is {self._level}; choose from 0 to {FULL_STRENGTH}")
        self._level = int(text)
        say(f"The level is now {self._level}.")

    def _save_as(self, name: str) -> None:
        try:
            file = Path(name).expanduser() if name else self._file
            if file is None:
                raise KeelbackError("name a file, as in: save game.pgn")
            if file != self._file and file.is_file():
                raise KeelbackError(f"{file} already exists: choose another name")
            check_outputs([file], overwrite=True)
        except (OSError, ValueError, RuntimeError) as error:  # a name that no file can have
            raise KeelbackError(f"cannot save to {name[:80]!r}: {error}") from error
        self._save(file)
        self._file = file
        say(f"Saved to {file}.")

    def _save(self, file: Path) -> None:
        write_atomically(file, self._pgn() + "\n\n")
        self._saved_pgn = self._pgn()

    def _pgn(self) -> str:
        game = chess.pgn.Game.from_board(self._board)
        names = {self._human: "Player", not self._human: f"Keelback level {self._level}"}
        game.headers.update(
            Event="Casual game",
            Date=f"{datetime.date.today():%Y.%m.%d}",
            White=names[chess.WHITE],
            Black=names[chess.BLACK],
            Result=(self._ending() or ["*"])[0],
        )
        return game_text(game).rstrip()

    def _ending(self) -> tuple[str, str] | None:
        """The result and its reason. Draws that could be claimed are, as on chess servers."""
        board = self._board
        if self._resigned:
            return "0-1" if self._human == chess.WHITE else "1-0", "You resigned."
        if board.is_checkmate():
            winner = "Keelback wins" if board.turn == self._human else "You win"
            return board.result(), f"{winner} by checkmate."
        draws = {
            "stalemate": board.is_stalemate(),
            "insufficient material": board.is_insufficient_material(),
            "the fifty-move rule": board.is_fifty_moves(),
            "threefold repetition": board.is_repetition(),
        }
        return next((("1/2-1/2", f"Drawn by {rule}.") for rule in draws if draws[rule]), None)

"""Reads a move as a person types it: in SAN or UCI, and careless of letter case."""

import chess

from ...common.errors import KeelbackError


def parse_typed_move(board: chess.Board, text: str) -> chess.Move:
    """A legal move, or a KeelbackError that says why not."""
    word = "".join(text.split()).rstrip("!?")
    # As typed comes first, because "bxc3" is a pawn's capture and "Bxc3" a bishop's.
    spellings = [word, word.lower(), word.capitalize(), word.upper()]
    is_a_move = False
    for spelling in spellings:
        try:
            if move := board.parse_san(spelling):  # which takes UCI too, and "--" for a pass
                return move
        except chess.AmbiguousMoveError:
            raise KeelbackError(f"{text} is ambiguous: type {_choices(board, word)}") from None
        except chess.IllegalMoveError:
            is_a_move = True
        except chess.InvalidMoveError:
            continue

    if not is_a_move:
        raise KeelbackError(f"{text[:40]!r} is neither a move nor a command; type help")
    if _is_legal(board, word.lower() + "q"):
        raise KeelbackError(f"name the piece to promote to, as in {word.lower()}q")
    check = " while you are in check" if board.is_check() else " here"
    raise KeelbackError(f"{text} is not legal{check}; type moves for a list")


def _choices(board: chess.Board, word: str) -> str:
    moves = map(board.san, board.legal_moves)
    start, target = word[0].upper(), word.rstrip("+#")[-2:].lower()
    return " or ".join(sorted(san for san in moves if san[0] == start and target in san))


def _is_legal(board: chess.Board, san: str) -> bool:
    try:
        return bool(board.parse_san(san))
    except ValueError:
        return False

"""Which positions can be searched. Compiled code checks no bounds, so it must see no others."""

import chess

from ..common.errors import KeelbackError
from .core.scores import MOST_MEN_A_SIDE


def make_searchable(board: chess.Board) -> None:
    """Drop castling and en-passant rights that cannot be real, or raise if that is not enough."""
    if board.uci_variant != "chess":
        raise KeelbackError(f"Keelback plays chess and Chess960, not {board.uci_variant}")
    board.promoted &= ~board.kings  # python-chess would not count such a king
    if fault := _fault(board):
        raise KeelbackError(f"illegal position: {fault}")
    board.castling_rights = board.clean_castling_rights()
    if board.ep_square is not None and board.status() & chess.STATUS_INVALID_EP_SQUARE:
        board.ep_square = None


def _fault(board: chess.Board) -> str | None:
    """`board.status` is stricter: it refuses composed problems that no game could reach."""
    for color, name in ((chess.WHITE, "White"), (chess.BLACK, "Black")):
        men = board.occupied_co[color]
        if (kings := (men & board.kings).bit_count()) != 1:
            return f"{name} has {kings} kings" if kings else f"{name} has no king"
        if men.bit_count() > MOST_MEN_A_SIDE:
            return f"{name} has more than {MOST_MEN_A_SIDE} men"
    if board.pawns & chess.BB_BACKRANKS:
        return "a pawn is on the first or last rank"
    if board.was_into_check():
        return "the side that has just moved is in check"
    return None

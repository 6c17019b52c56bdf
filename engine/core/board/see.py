"""Static exchange evaluation: what a move wins or loses if both sides trade on its square."""

from ..machine.intrinsics import lowest, without_lowest
from ..machine.jit import kernel, large_kernel, table
from ..machine.records import Array
from ..params import EXCHANGE_VALUES
from .bitboards import BETWEEN, bit
from .moves import (
    CASTLING,
    EN_PASSANT,
    KING,
    KNIGHT,
    PAWN,
    PROMOTION,
    kind_of,
    origin_of,
    target_of,
    type_of,
)
from .play import passed_pawn_square
from .position import Position, attackers, diagonal_sliders, king_square, occupied, straight_sliders
from .sliders import bishop_attacks, rook_attacks
from .threats import snipers_of

VALUE_OF_TYPE: Array[int] = table(EXCHANGE_VALUES)


@kernel
def value_on(position: Position, square: int) -> int:
    return VALUE_OF_TYPE[type_of(position.board[square])]


@kernel
def material_gained(position: Position, move: int) -> int:
    """By a move other than castling, before any recapture."""
    kind, taken = kind_of(move), value_on(position, target_of(move))
    if kind > PROMOTION:
        return taken + VALUE_OF_TYPE[kind - PROMOTION] - VALUE_OF_TYPE[PAWN]
    return VALUE_OF_TYPE[PAWN] if kind == EN_PASSANT else taken


@kernel
def free_to_capture(position: Position, men: int, side: int, target: int, blockers: int) -> int:
    """Those of the men that leave their king safe from sliders, with only `blockers` left."""
    king = king_square(position, side)
    snipers = snipers_of(position, king, side ^ 1) & blockers
    while snipers:
        shields = BETWEEN[king][lowest(snipers)] & (blockers | bit(target))
        if not without_lowest(shields):
            men &= ~shields if shields else bit(king)  # a pin, or a discovered check
        snipers = without_lowest(snipers)
    return men


@large_kernel
def gains_at_least(position: Position, move: int, threshold: int) -> bool:
    """Each side captures with the cheapest man that legally can, and may stop when it likes."""
    origin, target, kind = origin_of(move), target_of(move), kind_of(move)
    if kind == CASTLING:
        return threshold <= 0
    balance = material_gained(position, move) - threshold
    if balance < 0:
        return False  # too little, even for free
    balance -= VALUE_OF_TYPE[kind - PROMOTION] if kind > PROMOTION else value_on(position, origin)
    if balance >= 0:
        return True  # enough, even if the piece is lost

    us = position.side
    blockers = occupied(position) & ~bit(origin) & ~bit(target)
    if kind == EN_PASSANT:
        blockers ^= bit(passed_pawn_square(target))
    capturers = attackers(position, target, 0, blockers) | attackers(position, target, 1, blockers)
    side = us ^ 1  # is behind unless it captures
    while True:
        capturers &= blockers
        available = capturers & position.by_colour[side]
        if available:
            available = free_to_capture(position, available, side, target, blockers)
        if not available:
            return side != us
        cheapest = PAWN
        while not available & position.by_type[cheapest]:
            cheapest += 1
        if cheapest == KING:
            defenders = attackers(position, target, side ^ 1, blockers ^ available) & blockers
            return (side != us) == (defenders != 0)
        balance = -balance - 1 - VALUE_OF_TYPE[cheapest]
        if balance >= 0:
            return side == us
        blockers ^= bit(lowest(available & position.by_type[cheapest]))
        if cheapest != KNIGHT:  # a slider may have stood behind it
            capturers |= bishop_attacks(target, blockers) & diagonal_sliders(position)
            capturers |= rook_attacks(target, blockers) & straight_sliders(position)
        side ^= 1

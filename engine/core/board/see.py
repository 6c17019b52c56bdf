"""Static exchange evaluation: what a move wins or loses if both sides trade on its square."""

from ..machine.intrinsics import lowest
from ..machine.jit import kernel, large_kernel, table
from ..machine.records import Array
from ..params import EXCHANGE_VALUES
from .bitboards import bishop_attacks, bit, rook_attacks
from .moves import KING, KNIGHT, NORMAL, PAWN, kind_of, origin_of, target_of, type_of
from .position import Position, attackers, diagonal_sliders, occupied, straight_sliders

VALUE_OF_TYPE: Array[int] = table(EXCHANGE_VALUES)


@kernel
def value_on(position: Position, square: int) -> int:
    return VALUE_OF_TYPE[type_of(position.board[square])]


@large_kernel
def gains_at_least(position: Position, move: int, threshold: int) -> bool:
    """Each side captures with its cheapest piece, and may stop when it likes. Pins are ignored."""
    if kind_of(move) != NORMAL:
        return threshold <= 0  # promotions, castling and en passant: rare, and seldom a loss
    origin, target = origin_of(move), target_of(move)
    balance = value_on(position, target) - threshold
    if balance < 0:
        return False  # too little, even for free
    balance -= value_on(position, origin)
    if balance >= 0:
        return True  # enough, even if the piece is lost

    us = position.side
    blockers = occupied(position) & ~bit(origin) & ~bit(target)
    capturers = attackers(position, target, 0, blockers) | attackers(position, target, 1, blockers)
    side = us ^ 1  # is behind unless it captures
    while True:
        capturers &= blockers
        available = capturers & position.by_colour[side]
        if not available:
            return side != us
        cheapest = PAWN
        while not available & position.by_type[cheapest]:
            cheapest += 1
        if cheapest == KING:
            is_defended = capturers != available
            return (side != us) == is_defended
        balance = -balance - 1 - VALUE_OF_TYPE[cheapest]
        if balance >= 0:
            return side == us
        blockers ^= bit(lowest(available & position.by_type[cheapest]))
        if cheapest != KNIGHT:  # a slider may have stood behind it
            capturers |= bishop_attacks(target, blockers) & diagonal_sliders(position)
            capturers |= rook_attacks(target, blockers) & straight_sliders(position)
        side ^= 1

"""What a man of the side to move would find on each square: eight facts, each a bitboard."""

from ..machine.intrinsics import lowest, without_lowest
from ..machine.jit import kernel
from ..machine.records import I64, Array, Record, array
from ..machine.vectors import bits_at, load_vector
from .bitboards import KING_ATTACKS, KNIGHT_ATTACKS, east, forward, west
from .moves import BISHOP, KING, KNIGHT, NO_TYPE, PAWN, QUEEN, ROOK
from .position import Position, diagonal_sliders, occupied, pieces, straight_sliders
from .sliders import bishop_attacks, rook_attacks

FACTS = 8
(
    ATTACKED,
    ATTACKED_BY_CHEAPER,
    GUARDED,  # by another of ours
    HITS_KING,
    HITS_QUEEN,
    HITS_ROOK,  # for a pawn, a minor piece counts too
    HITS_LOOSE,  # one of theirs that nothing guards
    SAVES_LOOSE,  # one of ours that is attacked, and that nothing guards
) = range(FACTS)
SAFETY_FACTS = 3  # the first so many


class SquareFacts(Record):
    by_type: Array[Array[I64]] = array(NO_TYPE, FACTS)
    covered: I64  # the squares that we attack
    covered_twice: I64
    endangered: I64  # our men that could be taken with profit


@kernel
def cover(facts: SquareFacts, squares: int) -> None:
    facts.covered_twice |= facts.covered & squares
    facts.covered |= squares


@kernel
def find_our_cover(position: Position, facts: SquareFacts) -> None:
    ours, blockers = position.by_colour[position.side], occupied(position)
    fronts = forward(position.by_type[PAWN] & ours, position.side)
    facts.covered, facts.covered_twice = KING_ATTACKS[position.our_king], 0
    cover(facts, west(fronts))
    cover(facts, east(fronts))
    men = position.by_type[KNIGHT] & ours
    while men:
        cover(facts, KNIGHT_ATTACKS[lowest(men)])
        men = without_lowest(men)
    men = diagonal_sliders(position) & ours
    while men:
        cover(facts, bishop_attacks(lowest(men), blockers))
        men = without_lowest(men)
    men = straight_sliders(position) & ours
    while men:
        cover(facts, rook_attacks(lowest(men), blockers))
        men = without_lowest(men)


@kernel
def pawn_posts(position: Position, men: int) -> int:
    """Where a pawn of ours would bear on one of the men. It may add squares on the last rank."""
    behind = forward(men, position.side ^ 1)
    return west(behind) | east(behind)


@kernel
def find_posts(position: Position, facts: SquareFacts, fact: int, men: int) -> None:
    """Each type bears on a man from the squares that he would attack, if he were of that type."""
    facts.by_type[PAWN][fact] = pawn_posts(position, men)
    leaps = diagonals = straights = steps = 0
    while men:
        square = lowest(men)
        leaps |= KNIGHT_ATTACKS[square]
        diagonals |= bishop_attacks(square, occupied(position))
        straights |= rook_attacks(square, occupied(position))
        steps |= KING_ATTACKS[square]
        men = without_lowest(men)
    facts.by_type[KNIGHT][fact], facts.by_type[BISHOP][fact] = leaps, diagonals
    facts.by_type[ROOK][fact], facts.by_type[QUEEN][fact] = straights, diagonals | straights
    facts.by_type[KING][fact] = steps


@kernel
def find_facts(position: Position, facts: SquareFacts) -> None:
    """The position must have been through `find_threats`."""
    them, threats = position.side ^ 1, position.threats
    ours = position.by_colour[position.side] & ~position.by_type[KING]
    theirs = position.by_colour[them] & ~position.by_type[KING]
    find_our_cover(position, facts)
    facts.endangered = ours & threats & ~facts.covered
    find_posts(position, facts, HITS_KING, pieces(position, KING, them))
    find_posts(position, facts, HITS_QUEEN, pieces(position, QUEEN, them))
    find_posts(position, facts, HITS_ROOK, pieces(position, ROOK, them))
    find_posts(position, facts, HITS_LOOSE, theirs & ~threats)
    find_posts(position, facts, SAVES_LOOSE, facts.endangered)
    minors = theirs & (position.by_type[KNIGHT] | position.by_type[BISHOP])
    facts.by_type[PAWN][HITS_ROOK] |= pawn_posts(position, minors)

    # Unlike a pawn, a piece covers the squares that it can go to, and it is no guard to itself.
    guarded = facts.covered_twice | facts.covered & ours
    for piece_type in range(NO_TYPE):
        by_cheaper = position.lesser_threats[piece_type]
        facts.by_type[piece_type][ATTACKED] = threats
        facts.by_type[piece_type][ATTACKED_BY_CHEAPER] = by_cheaper
        facts.by_type[piece_type][GUARDED] = facts.covered if piece_type == PAWN else guarded
        facts.endangered |= ours & position.by_type[piece_type] & by_cheaper


@kernel
def facts_at(facts: SquareFacts, piece_type: int, square: int) -> int:
    """A bit for each fact."""
    found: int = bits_at(load_vector(facts.by_type[piece_type], 0), square)
    return found

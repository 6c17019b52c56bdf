"""What each piece is worth on each square, in the middlegame and in the endgame.

Each grid is the board as White sees it, with a8 at the top left.
"""

PIECE_VALUES = ((100, 120), (400, 380), (420, 400), (580, 650), (1200, 1200), (0, 0))
_CENTRE = [min(f, 7 - f) + min(r, 7 - r) - 3 for r in range(8) for f in range(8)]
_ADVANCE = [6 - r for r in range(8) for f in range(8)]
MIDDLEGAME = (
    [4 * c + 3 * a for c, a in zip(_CENTRE, _ADVANCE, strict=True)],
    [12 * c for c in _CENTRE],
    [6 * c for c in _CENTRE],
    [2 * c for c in _CENTRE],
    [2 * c for c in _CENTRE],
    [-10 * c - 15 * a for c, a in zip(_CENTRE, _ADVANCE, strict=True)],
)
ENDGAME = (
    [4 * a * a for a in _ADVANCE],
    [10 * c for c in _CENTRE],
    [6 * c for c in _CENTRE],
    [2 * c for c in _CENTRE],
    [8 * c for c in _CENTRE],
    [14 * c for c in _CENTRE],
)

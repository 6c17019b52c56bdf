"""The scale of search scores, and the limits of what is searched."""

MAX_PLY = 128  # no line is searched further from the root than this
MAX_DEPTH = 100
FIFTY_MOVES = 100  # in plies
MOST_MEN_A_SIDE = 16

DRAW = 0
DRAW_WAVER = 1  # the search may score a draw this much either side of that
MATE = 32_000  # mating in n plies from the root scores MATE - n; being mated, n - MATE
MATE_BOUND = MATE - 2 * MAX_PLY  # scores at least this far from zero are mates
TABLEBASE_WIN = MATE_BOUND - 1  # less the plies to the position that the tables hold
PROVEN_BOUND = TABLEBASE_WIN - 2 * MAX_PLY  # scores this far from zero are such wins, or mates
MAX_EVAL = 20_000  # no static evaluation is further from zero
INFINITE = MATE + 1
NO_SCORE = MATE + 2

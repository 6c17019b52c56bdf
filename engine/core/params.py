"""Every number that shapes the search. Those of the clock are in `driver/clock.py`.

Scores are in the evaluation's units, in which 400 means an expected result of 73%. Depths are in
plies. Histories run from -HISTORY_LIMIT to HISTORY_LIMIT.
"""

from .scores import MATE_BOUND

# Groups of techniques. All are on in play; tests and matches switch them off to see what is left.
QUIESCENCE = 1
TABLE_SCORES = 2  # cut-offs from the transposition table
NODE_PRUNING = 4  # reverse futility, razoring, null move, ProbCut
MOVE_PRUNING = 8  # late-move, futility, history and exchange pruning
REDUCTIONS = 16
EXTENSIONS = 32  # singular extensions and multi-cut
CONTEXT_HISTORIES = 64  # continuation, capture and correction histories
ENDGAME_RULES = 128  # the fading score, and driving a bare king to the edge
ALL_TECHNIQUES = 255

# Iterative deepening
ASPIRATION_FIRST_DEPTH = 4  # shallower scores swing too much to aim at
ASPIRATION_HALF_WIDTH = 15
ASPIRATION_GROWTH = 1.5  # after each failure
ASPIRATION_MOST_PLIES_OFF = 3
ONLY_MOVE_DEPTH = 4  # enough for a score, and a reply to ponder on
MATE_CONFIRMING_PLIES = 10  # a search this much deeper than a mate seldom finds a shorter one
MOST_PLIES_PER_WANTED_MATE_MOVE = 4
EXTRA_THREADS_FIRST_DEPTH = 3  # the main thread has a move to play before it shares the cores

# Static exchanges: pawn, knight, bishop, rook, queen, king, nothing
EXCHANGE_VALUES = (150, 540, 550, 830, 1600, 0, 0)

# Evaluation
FADE_PLIES = 220  # the fifty-move count at which a score would have faded to nothing
KNOWN_WIN = 6000
EDGE_BONUS = 40
CORNER_BONUS = 120
CLOSENESS_BONUS = 20

# Transposition table
TABLE_MAX_CLOCK = 90  # nearer than this to the fifty-move draw, stored scores are not trusted
TABLE_AGE_PENALTY = 4  # plies of depth that an entry loses in worth with each later search
TABLE_REPLACE_MARGIN = 4  # how much shallower a new result may be than the one it replaces

# Move histories
HISTORY_LIMIT = 16384
HISTORY_BONUS_PER_PLY = 280
HISTORY_BONUS_OFFSET = 150
HISTORY_MAX_BONUS = 2400
HISTORY_SURPRISE_MARGIN = 70  # a cut-off by this much counts as one ply deeper
FAIL_LOW_BONUS_DIVISOR = 2
DISTANT_PLIES = 4  # the continuation history looks back one ply, two, and this many
DISTANT_HISTORY_DIVISOR = 2
EVAL_SWING_WEIGHT = 5  # history for a quiet move, for each point that it gained statically
EVAL_SWING_LIMIT = 500

# Correction histories
CORRECTION_MAX_BONUS = 4096
CORRECTION_BONUS_RATE = 4  # for each point of error and ply of depth
CORRECTION_DIVISOR = 340

# Move ordering
VICTIM_WEIGHT = 16
GOOD_CAPTURE_DIVISOR = 64  # a capture may lose its rank over this, and still be tried early
SAFE_CHECK_BONUS = 8000

# Beyond this the game is decided, and the search is looking for mate
DECIDED_SCORE = 2500

# Reverse futility pruning
RFP_MAX_DEPTH = 9
RFP_MARGIN_PER_PLY = 65
RFP_MIN_MARGIN = 20

# Razoring
RAZOR_MAX_DEPTH = 4
RAZOR_MARGIN_PER_PLY = 280

# Null move
NULL_MIN_DEPTH = 3
NULL_BASE_REDUCTION = 4
NULL_DEPTH_DIVISOR = 3
NULL_LEAD_PER_PLY = 190
NULL_MAX_LEAD_PLIES = 4
NULL_MARGIN = 140  # the static score must be this far above beta at depth zero ...
NULL_MARGIN_PER_PLY = 18  # ... and this much less for each ply
NULL_VERIFY_DEPTH = 12
NULL_VERIFY_PERCENT = 75

# ProbCut
PROBCUT_MIN_DEPTH = 5
PROBCUT_REDUCTION = 4
PROBCUT_MARGIN = 200
PROBCUT_IMPROVING_DISCOUNT = 50

# Internal iterative reductions
IIR_MIN_DEPTH = 4

# Hindsight
HINDSIGHT_DEEPEN_PLIES = 3
HINDSIGHT_SHORTEN_SWING = 100

# Late-move pruning
LMP_BASE = 3
LMP_NOT_IMPROVING_DIVISOR = 2

# Futility pruning
FUTILITY_MAX_DEPTH = 8
FUTILITY_BASE = 110
FUTILITY_PER_PLY = 100
FUTILITY_HISTORY_DIVISOR = 160
LOSING_FUTILITY_MAX_DEPTH = 5  # for captures that lose the exchange
LOSING_FUTILITY_PER_PLY = 120

# History pruning
HISTORY_PRUNING_MAX_DEPTH = 5
HISTORY_PRUNING_PER_PLY = 4000

# Exchange pruning
QUIET_LOSS_PER_PLY_SQUARED = 22
TACTICAL_LOSS_PER_PLY = 100
TACTICAL_LOSS_HISTORY_DIVISOR = 64

# Singular extensions
SINGULAR_MIN_DEPTH = 6
SINGULAR_TABLE_SLACK = 3  # how much shallower the table's search may have been
SINGULAR_MARGIN_PER_PLY = 1
SINGULAR_DEPTH_DIVISOR = 2
SINGULAR_MAX_SCORE = MATE_BOUND // 2
RIVALLED_REDUCTION = 2
MOST_PLIES_PER_ROOT_DEPTH = 2  # no extensions beyond: they must not feed on themselves for ever
DOUBLE_EXTENSION_MARGIN = 14
TRIPLE_EXTENSION_MARGIN = 80
SHALLOW_SINGULAR_MARGIN = 25

# Late move reductions, in 1024ths of a ply
PLY = 1024
LMR_MIN_DEPTH = 2
LMR_TABLE_SIZE = 64  # greater depths and move counts are reduced no further
LMR_QUIET_BASE = 700
LMR_QUIET_SCALE = 420  # times log(depth) times log(moves tried)
LMR_TACTICAL_BASE = -100
LMR_TACTICAL_SCALE = 340
LMR_OFF_PV = 500
LMR_WAS_PV = 900
LMR_CUT_NODE = 1700
LMR_NOT_IMPROVING = 700
LMR_TACTICAL_TABLE_MOVE = 800
LMR_GIVES_CHECK = 900
LMR_KILLER = 800
LMR_BUSY_CHILD = 800
LMR_BUSY_CUTOFFS = 3
LMR_PER_POINT_CORRECTED = 5
LMR_QUIET_HISTORY_DIVISOR = 10
LMR_TACTICAL_HISTORY_DIVISOR = 8
DEEPER_MARGIN = 40
DEEPER_MARGIN_PER_PLY = 3
SHALLOWER_MARGIN = 8
NEW_BEST_MIN_DEPTH = 3  # between these, the moves after a new best one lose a ply
NEW_BEST_MAX_DEPTH = 12

# Quiescence
QUIESCENCE_FUTILITY_MARGIN = 170
QUIESCENCE_MAX_LOSS = 40
QUIESCENCE_MAX_MOVES = 2  # after these, only recaptures

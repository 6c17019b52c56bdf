"""Every number that shapes the search.

Scores are in the evaluation's units, in which 400 means an expected result of 73%. Depths are in
plies. Histories run from -HISTORY_LIMIT to HISTORY_LIMIT.

`tunable(default, least, most, step)` marks one that `keelback spsa` may change. Depth limits and
extensions are left out, because their best values depend on the time control.
"""

from .machine.tunables import settle, tunable
from .scores import MATE_BOUND

# Groups of techniques. All are on in play; tests and matches switch them off to see what is left.
QUIESCENCE = 1
TABLE_SCORES = 2  # cut-offs from the transposition table
NODE_PRUNING = 4  # reverse futility, razoring, null move, ProbCut
MOVE_PRUNING = 8  # late-move, futility, history and exchange pruning
REDUCTIONS = 16  # and the wavering of draws, which makes up for them
EXTENSIONS = 32  # singular extensions, multi-cut, and hunting for mate
CONTEXT_HISTORIES = 64  # continuation, capture, pawn, early and correction histories
ENDGAME_RULES = 128  # the fading score, and driving a bare king to the edge
ALL_TECHNIQUES = 255

# Iterative deepening
ASPIRATION_FIRST_DEPTH = 4  # shallower scores swing too much to aim at
ASPIRATION_HALF_WIDTH = tunable(21, 5, 40, 3)
ASPIRATION_GROWTH_PERCENT = tunable(155, 120, 220, 10)  # after each failure
ASPIRATION_MOST_PLIES_OFF = 3
ONLY_MOVE_DEPTH = 4  # enough for a score, and a reply to ponder on
MATE_CONFIRMING_PLIES = 10  # a search this much deeper than a mate seldom finds a shorter one
MOST_PLIES_PER_WANTED_MATE_MOVE = 4
EXTRA_THREADS_FIRST_DEPTH = 3  # the main thread has a move to play before it shares the cores
VOTE_OF_WORST_SCORE = 14  # a thread gets this for each ply, and one more for each point better

# Static exchanges: pawn, knight, bishop, rook, queen, king, nothing
EXCHANGE_VALUES = (150, 540, 550, 830, 1600, 0, 0)

# Evaluation
# The fifty-move count at which a score would have faded to nothing:
FADE_PLIES = tunable(238, 130, 400, 25)
KNOWN_WIN = 6000  # no network scores as much
BARE_KING_BONUS = 1000  # beside the material, so that taking the last pawn never lowers a score
EDGE_BONUS = 40
CORNER_BONUS = 120
CLOSENESS_BONUS = 20

# Transposition table
TABLE_MAX_CLOCK = 90  # nearer than this to the fifty-move draw, stored scores are not trusted
TABLEBASE_PLIES = 6  # a probe is stored as a search this much deeper, for it may read the disk
TABLE_AGE_PENALTY = 4  # plies of depth that an entry loses in worth with each later search
TABLE_REPLACE_MARGIN = 4  # how much shallower a new result may be than the one it replaces

# Move histories
HISTORY_LIMIT = 16384
HISTORY_BONUS_PER_PLY = tunable(301, 100, 500, 35)
HISTORY_BONUS_OFFSET = tunable(113, 0, 300, 35)
HISTORY_MAX_BONUS = tunable(2416, 1000, 4000, 300)
HISTORY_SURPRISE_MARGIN = tunable(65, 0, 200, 15)  # a cut-off by this much counts as one ply deeper
HISTORY_MALUS_PER_PLY = tunable(393, 100, 700, 40)
HISTORY_MALUS_OFFSET = tunable(102, 0, 300, 35)
HISTORY_MAX_MALUS = tunable(1801, 1000, 4000, 300)
HISTORY_MALUS_KEPT = tunable(932, 600, 1024, 40)  # in 1024ths, from each move to the next
EARLY_MOVES, LATE_MOVES = 2, 7
REFUTED_MALUS_PERCENT = tunable(26, 0, 150, 15)
TABLE_BONUS_PERCENT = tunable(60, 0, 150, 15)
FAIL_LOW_PERCENT = tunable(43, 0, 100, 12)
FAIL_LOW_LATE_PERCENT = tunable(76, 0, 150, 18)
FAIL_LOW_SURPRISE = 90
FAIL_LOW_SURPRISE_PERCENT = tunable(110, 0, 150, 18)
FAIL_LOW_CAPTURE_BONUS = tunable(569, 0, 2400, 220)
BEST_MOVE_PERCENT = tunable(72, 0, 200, 20)  # of a cut-off's bonus, for a move that only led
BEATEN_MOVE_PERCENT = 50  # of a cut-off's malus, for the moves that it led
QUIET_FADE_PERCENT, CONTINUATION_FADE_PERCENT = 25, 12  # from each search to the next
DISTANT_PLIES = 4  # the continuation history looks back one ply, two, and this many
WEIGHT_BITS = 4  # a quiet move's histories are added up by these weights, in sixteenths
SQUARES_HISTORY_WEIGHT = tunable(17, 0, 48, 3)
REPLY_HISTORY_WEIGHT = tunable(28, 0, 64, 4)
FOLLOW_UP_HISTORY_WEIGHT = tunable(16, 0, 48, 4)
DISTANT_HISTORY_WEIGHT = tunable(8, 0, 48, 3)
# History for a quiet move, for each point that it gained statically:
EVAL_SWING_WEIGHT = tunable(8, 0, 20, 2)
EVAL_SWING_LIMIT = tunable(442, 100, 2000, 120)

# Correction histories
CORRECTION_MAX_BONUS = tunable(3825, 1000, 8000, 500)
CORRECTION_BONUS_RATE = tunable(6, 1, 12, 1)  # for each point of error and ply of depth
CORRECTION_DIVISOR = tunable(319, 150, 800, 50)

# Move ordering
VICTIM_WEIGHT = tunable(13, 4, 32, 3)
# A capture may lose its rank over this, and still be tried early:
GOOD_CAPTURE_DIVISOR = tunable(59, 16, 160, 12)
PAWN_HISTORY_PERCENT = tunable(110, 0, 250, 22)
EARLY_HISTORY_PERCENT = tunable(338, 0, 800, 60)  # at the root; it fades with each ply
HUNCH_WEIGHT = tunable(10500, 0, 24000, 1500)  # history for each factor of e in a move's chance
# Doubt is how far a move's chance is below the likeliest's, in 2048ths of a factor of e:
USUAL_DOUBT, MOST_DOUBT = 3000, 10_000

# Beyond this the game is decided, and the search is looking for mate
DECIDED_SCORE = 2500

# Hunting for mate
HUNT_MIN_DEPTH = 8  # a shallower score settles nothing
HUNT_LEAD = 600  # wins 99 games in 100
HUNT_RFP_MARGIN_PER_PLY_SQUARED = 100
HUNT_IIR_MIN_DEPTH = 2
HUNT_CHECK_SPARED = 1000  # of a reduction, in 1024ths of a ply, as is the next
HUNT_BOXED_KING_SPARED = 2500

# Reverse futility pruning
RFP_MAX_DEPTH = 9
RFP_MARGIN_PER_PLY = tunable(67, 25, 130, 9)
RFP_MIN_MARGIN = tunable(37, 0, 80, 8)
RFP_THEIR_SLIP = tunable(16, 0, 60, 7)
RFP_CORRECTION_PERCENT = tunable(63, 0, 200, 22)

# Razoring
RAZOR_MAX_DEPTH = 4
RAZOR_MARGIN_PER_PLY = tunable(301, 100, 500, 40)

# Null move
NULL_MIN_DEPTH = 3
NULL_BASE_REDUCTION = tunable(4361, 2500, 6000, 350)  # in 1024ths of a ply, as is the next
NULL_REDUCTION_PER_PLY = tunable(335, 150, 550, 40)
NULL_LEAD_PER_PLY = tunable(178, 80, 400, 30)
NULL_MAX_LEAD_PLIES = 4
# The static score must be this far above beta at depth zero ...:
NULL_MARGIN = tunable(154, 0, 300, 25)
NULL_MARGIN_PER_PLY = tunable(17, 0, 40, 4)  # ... and this much less for each ply
NULL_VERIFY_DEPTH = 12
NULL_VERIFY_PERCENT = 75

# A static score this far above beta counts as improving, whatever went before
IMPROVING_LEAD = tunable(0, -100, 200, 22)

# ProbCut
PROBCUT_MIN_DEPTH = 5
PROBCUT_REDUCTION = 4
PROBCUT_MARGIN = tunable(202, 110, 350, 25)
PROBCUT_IMPROVING_DISCOUNT = tunable(36, 0, 100, 12)
TABLE_PROBCUT_MARGIN = tunable(396, 200, 700, 45)

# Internal iterative reductions
IIR_MIN_DEPTH = 6

# Hindsight
HINDSIGHT_DEEPEN_PLIES = 3
HINDSIGHT_SHORTEN_SWING = tunable(114, 0, 250, 20)

# Late-move pruning, in hundredths of a move
LMP_BASE = tunable(300, 100, 700, 50)
LMP_PER_PLY_SQUARED = tunable(64, 20, 200, 10)
LMP_NOT_IMPROVING_PERCENT = tunable(41, 25, 100, 6)

# Futility pruning
FUTILITY_MAX_DEPTH = 8
FUTILITY_BASE = tunable(43, 20, 250, 20)
FUTILITY_PER_PLY = tunable(44, 40, 200, 15)
FUTILITY_HISTORY_DIVISOR = tunable(120, 50, 400, 30)
FUTILITY_DOUBT = tunable(20, 0, 60, 8)  # for each factor of e by which the instinct prefers another
LOSING_FUTILITY_MAX_DEPTH = 5  # for captures that lose the exchange
LOSING_FUTILITY_PER_PLY = tunable(107, 40, 250, 20)

# History pruning
HISTORY_PRUNING_MAX_DEPTH = 5
HISTORY_PRUNING_PER_PLY = tunable(5119, 1000, 9000, 700)

# Exchange pruning
QUIET_LOSS_PER_PLY_SQUARED = tunable(28, 5, 60, 5)
CHECK_LOSS_PER_PLY = tunable(100, 0, 300, 30)
TACTICAL_LOSS_PER_PLY = tunable(131, 40, 220, 16)
TACTICAL_LOSS_HISTORY_DIVISOR = tunable(52, 16, 160, 12)

# Singular extensions
SINGULAR_MIN_DEPTH = 5
SINGULAR_TABLE_SLACK = 3  # how much shallower the table's search may have been
SINGULAR_MARGIN_PER_PLY = 75  # in hundredths of a point, as is the next
SINGULAR_FORMER_PV_MARGIN_PER_PLY = 175
SINGULAR_DEPTH_DIVISOR = 2
SINGULAR_MAX_SCORE = MATE_BOUND // 2
RIVALLED_REDUCTION = 2
MOST_PLIES_PER_ROOT_DEPTH = 2  # no extensions beyond
DOUBLE_EXTENSION_MARGIN = 14
TRIPLE_EXTENSION_MARGIN = 80
SHALLOW_SINGULAR_MARGIN = 25

# Late move reductions, in 1024ths of a ply
PLY = 1024
LMR_MIN_DEPTH = 2
LMR_TABLE_SIZE = 64  # greater depths and move counts are reduced no further
LMR_QUIET_BASE = tunable(581, 0, 1600, 140)
LMR_QUIET_SCALE = tunable(420, 200, 700, 45)  # times log(depth) times log(moves tried)
LMR_TACTICAL_BASE = tunable(-25, -1000, 1000, 160)
LMR_TACTICAL_SCALE = tunable(303, 100, 600, 45)
LMR_OFF_PV = tunable(146, 0, 2000, 180)
LMR_WAS_PV = tunable(1041, 0, 2000, 180)
LMR_DEEP_PV = tunable(731, 0, 2000, 180)
LMR_CUT_NODE = tunable(1602, 0, 3000, 250)
LMR_NOT_IMPROVING = tunable(527, 0, 2000, 180)
LMR_TACTICAL_TABLE_MOVE = tunable(834, 0, 2000, 180)
LMR_GIVES_CHECK = tunable(1023, 0, 2000, 180)
LMR_KILLER = tunable(923, 0, 2000, 180)
LMR_DOUBT = tunable(420, 0, 1200, 120)  # for each factor of e by which the instinct prefers another
LMR_BUSY_CHILD = tunable(773, 0, 2000, 180)
LMR_BUSY_CUTOFFS = 3
LMR_TABLE_FAILS_LOW = tunable(530, 0, 1500, 150)
LMR_WIDE_WINDOW = tunable(888, 0, 1600, 160)  # for one as wide as the root's
LMR_PER_POINT_CORRECTED = tunable(5, 0, 20, 2)
LMR_QUIET_HISTORY_WEIGHT = tunable(130, 30, 250, 16)
LMR_TACTICAL_HISTORY_WEIGHT = tunable(144, 30, 250, 20)
DEEPER_MARGIN = tunable(33, 0, 120, 10)
DEEPER_MARGIN_PER_PLY = 3
SHALLOWER_MARGIN = tunable(8, 0, 30, 3)
NEW_BEST_MIN_DEPTH = 3  # between these, the moves after a new best one lose a ply
NEW_BEST_MAX_DEPTH = 12

# Quiescence
QUIESCENCE_FUTILITY_MARGIN = tunable(189, 50, 350, 25)
QUIESCENCE_MAX_LOSS = tunable(54, 0, 200, 25)
QUIESCENCE_MAX_MOVES = 2  # after these, only recaptures

# Monte Carlo tree search, where values run from -1 to 1
MCTS_EXPLORATION = 0.8
MCTS_UNTRIED_DISCOUNT = 0.02  # an untried move is taken to be this much worse than its position
MCTS_CAUTION = 0.5  # an average is trusted less by this, over the root of its visits
MCTS_TEMPERATURE = 1.0  # above 1 flattens the policy
MCTS_VALUE_SCALE = 500  # the score that stands for a value of 0.71
MCTS_FIRST_PLAYOUTS, MCTS_GROWTH = 64, 1.6  # what a depth of 1 means, and each further one

# Sharing out the clock, in seconds, moves and per cent
STALL_RESERVE = 0.040  # never spent, because a busy machine can pause us for that long
HORIZON_WITH_INCREMENT = 20  # moves that the time in hand is spread over
HORIZON_WITHOUT_INCREMENT = 30
OVERHEADS_KEPT_IN_SUDDEN_DEATH = 50  # even instant moves cost time, and a game can be long
LEAST_SHARE_OF_CLOCK = 0.002  # a move's allowance when the overheads to come would eat it all
OVERHEAD_SELDOM_USED = 0.009  # this much is a margin, and does not eat the increments to come
CLOCK_SOFT_PERCENT = tunable(69, 40, 130, 8)  # of the allowance; the last iteration runs past it
CLOCK_HARD_PERCENT = tunable(487, 200, 1500, 80)
CLOCK_MOST_PERCENT = tunable(51, 30, 75, 5)  # of the time in hand
CLOCK_MOST_PERCENT_ON_LAST_MOVE = 80  # more time arrives straight afterwards

# Stretching the soft limit, in per cent
FIRST_TRUSTED_DEPTH = 5  # shallower iterations are too noisy to learn from
CLOCK_FOR_NEW_MOVE = tunable(150, 100, 260, 16)
CLOCK_FOR_SETTLED_MOVE = tunable(79, 50, 110, 7)
CLOCK_DOUBT_KEPT = tunable(63, 30, 90, 7)  # with each iteration that keeps the best move
CLOCK_FOR_ALL_NODES_ON_BEST = tunable(49, 30, 100, 7)
CLOCK_FOR_ALL_NODES_ON_OTHERS = tunable(204, 120, 350, 25)
CLOCK_PER_HUNDRED_POINTS_LOST = tunable(167, 0, 400, 30)
CLOCK_LEAST_FOR_SCORE = tunable(85, 60, 100, 5)
CLOCK_MOST_FOR_SCORE = tunable(170, 100, 240, 15)
SMALL_SEARCH_NODES = 12_000  # as in the games that tuned the numbers above
CLOCK_PER_DOUBLING, CLOCK_MOST_FOR_SIZE = 9, 140  # so that a larger one spends as they did
NEWEST_SCORE_WEIGHT = 0.35  # in the running average that a score is compared with

settle(globals())

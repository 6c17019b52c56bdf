"""The shape of the network and the scale of its integers."""

INPUTS = 768  # piece type (6), ours or theirs (2), square (64)
BIAS_INPUT = INPUTS  # one more, which is always on: its weights are the hidden layer's biases
WIDTH_STEP, MAX_WIDTH = 64, 1024  # of the hidden layer, for one side
MAX_PIECES = 32

# Each bucket has its own output weights. Up to eight are chosen by the number of pieces. A single
# layer may have those eight again for each lead in material, since what matters to the side that is
# ahead is not what matters to the side behind. Beyond the last bucket, all leads count alike.
PIECE_BUCKETS, MOST_LEAD = 8, 7
BUCKETS_WITH_LEADS = [PIECE_BUCKETS * (2 * lead + 1) for lead in range(1, MOST_LEAD + 1)]
MAX_BUCKETS = BUCKETS_WITH_LEADS[-1]
PAWNS_WORTH = (1, 3, 3, 5, 9, 0)  # of each type of piece, in that lead

# A piece means something else once the king stands elsewhere, so each king bucket has its own
# hidden weights. A bucket is a run of zones from one of these grids, which are part of the file
# format. They start at a1, and stop at the d-file because the other half is their reflection.
COARSE_ZONES, FINE_ZONES = 8, 16
COARSE_GRID = (
    (0, 1, 2, 3),
    (4, 4, 5, 5),
    (6, 6, 6, 6),
    (6, 6, 6, 6),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
)
FINE_GRID = (
    (0, 1, 2, 3),
    (4, 5, 6, 7),
    (8, 8, 9, 9),
    (10, 10, 11, 11),
    (12, 12, 13, 13),
    (12, 12, 13, 13),
    (14, 14, 15, 15),
    (14, 14, 15, 15),
)
# The coarse zones may come again for each stage of the game. Few neurons matter both in the opening
# and in the ending, so this is like a wider layer, at the price of a narrow one.
MIDDLEGAME_MEN, ENDGAME_MEN, STAGES = 24, 16, 3  # the most men in each later stage
MAX_KING_BUCKETS = STAGED_KING_BUCKETS = STAGES * COARSE_ZONES

HIDDEN_ONE = 255  # the integer that stands for 1.0 in the hidden layer
OUTPUT_ONE = 128  # and in the output weights
SCORE_SCALE = 400  # the score for an output of 1.0, at which the expected result is 73%

# With these limits nothing can overflow. A hidden sum has at most 33 terms, and stays in int16.
# So does an activation times an output weight. Each int32 lane of the output adds up at most
# 2 * 1024 / 16 products of 255 * 255 * 127, about half of what it holds.
MAX_HIDDEN_WEIGHT = 32_767 // (MAX_PIECES + 1)
MAX_OUTPUT_WEIGHT = 127

# A deep network has two small layers between the hidden one and the output, for each output bucket.
# They are fed the products of a side's hidden neurons: each of the first half, times its twin in
# the second half, shifted down to fit in seven bits.
FIRST, SECOND = 16, 32  # neurons in the small layers
BYPASS = FIRST - 1  # this neuron's sum also goes straight to the output
PRODUCT_SHIFT, PRODUCT_ONE = 9, 128
FIRST_ONE, MAX_FIRST_WEIGHT = 64, 127  # the first layer's weights are bytes
NEURON_BITS, LATE_BITS = 13, 10
NEURON_ONE = 1 << NEURON_BITS  # in both small layers. It is PRODUCT_ONE * FIRST_ONE
LATE_ONE = 1 << LATE_BITS  # in the weights of the second layer and of the output
# A late sum has 32 terms of at most 4.0, and a bias. So it is within 144 << 23, and fits in int32.
MAX_LATE_WEIGHT, MAX_BIAS = 4 * LATE_ONE, 16


def stages_in(king_buckets: int) -> int:
    return STAGES if king_buckets == STAGED_KING_BUCKETS else 1


def king_bucket_map(king_buckets: int) -> list[int]:
    """The bucket for each square of White's king, in the first stage."""
    buckets = king_buckets // stages_in(king_buckets)
    is_coarse = buckets <= COARSE_ZONES
    grid, zones = (COARSE_GRID, COARSE_ZONES) if is_coarse else (FINE_GRID, FINE_ZONES)
    return [zone * buckets // zones for rank in grid for zone in rank + rank[::-1]]

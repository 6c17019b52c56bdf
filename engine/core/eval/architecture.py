"""The shape of the network and the scale of its integers."""

INPUTS = 768  # piece type (6), ours or theirs (2), square (64)
BIAS_INPUT = INPUTS  # one more, which is always on: its weights are the hidden layer's biases
WIDTH_STEP, MAX_WIDTH = 64, 1024  # of the hidden layer, for one side
MAX_BUCKETS = 8  # sets of output weights, chosen by the number of pieces
MAX_PIECES = 32

# A piece means something else once the king stands elsewhere, so each king bucket has its own
# hidden weights. A bucket is a run of these zones, which are part of the file format. The grid
# starts at a1, and stops at the d-file because the other half of the board is its reflection.
MAX_KING_BUCKETS = 8
KING_ZONES = (
    (0, 1, 2, 3),
    (4, 4, 5, 5),
    (6, 6, 6, 6),
    (6, 6, 6, 6),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
    (7, 7, 7, 7),
)

HIDDEN_ONE = 255  # the integer that stands for 1.0 in the hidden layer
OUTPUT_ONE = 128  # and in the output weights
SCORE_SCALE = 400  # the score for an output of 1.0, at which the expected result is 73%

# With these limits nothing can overflow. A hidden sum has at most 33 terms, and stays in int16.
# So does an activation times an output weight. Each int32 lane of the output adds up at most
# 2 * 1024 / 16 products of 255 * 255 * 127, about half of what it holds.
MAX_HIDDEN_WEIGHT = 32_767 // (MAX_PIECES + 1)
MAX_OUTPUT_WEIGHT = 127

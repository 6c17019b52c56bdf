"""What a policy learns from, and the gradient descent by which it does."""

import math

import numpy as np

from ...engine.core.board.threats import find_threats
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, F64, U16, Array, Record, array
from ...engine.core.machine.vectors import LANES_32, filled, load_vector, store_vector
from ...engine.core.mcts.policy import (
    FACTS,
    MOST_INPUTS,
    VALUE_ROW,
    WIDTH,
    PolicyWeights,
    light_up,
    list_facts,
    list_inputs,
    promise_of,
    to_chances,
    value_of,
)
from ...engine.core.search.movepick import find_check_squares
from ...engine.core.search.state import Frame

MOST_EXAMPLE_MOVES = 64  # the few positions with more are passed over
VALUE_WEIGHT = 0.25  # one result serves a whole game, so it is noisier than a move's visits


class Example(Record):
    result: F32  # of the game, for the side to move
    input_count: U16
    move_count: U16
    inputs: Array[U16] = array(MOST_INPUTS)
    facts: Array[Array[U16]] = array(MOST_EXAMPLE_MOVES, FACTS)
    targets: Array[F32] = array(MOST_EXAMPLE_MOVES)  # the chance that each move should get


class Pupil(Record):
    weights: PolicyWeights
    policy_loss: F64  # sums
    value_loss: F64
    hidden: Array[F32] = array(WIDTH)
    blame: Array[F32] = array(WIDTH)  # how the loss grows with each neuron
    chances: Array[F32] = array(MOST_EXAMPLE_MOVES)


@kernel
def write_example(
    example: Example, frame: Frame, moves: Array[U16], targets: Array[F32], count: int
) -> None:
    find_threats(frame.position)
    find_check_squares(frame)
    example.input_count, example.move_count = list_inputs(frame.position, example.inputs), count
    for index in range(count):
        list_facts(frame, moves[index], example.facts[index])
        example.targets[index] = targets[index]


@kernel
def add_scaled(target: Array[F32], source: Array[F32], scale: float) -> None:
    factor = filled(np.float32, scale)
    for lane in range(0, WIDTH, LANES_32):
        store_vector(target, lane, load_vector(target, lane) + factor * load_vector(source, lane))


@kernel
def correct_row(pupil: Pupil, row: int, error: float, rate: float) -> None:
    add_scaled(pupil.blame, pupil.weights.rows[row], error)
    add_scaled(pupil.weights.rows[row], pupil.hidden, -rate * error)


@kernel
def learn_example(pupil: Pupil, example: Example, rate: float) -> None:
    """One step against the cross-entropy of the chances, and the squared error of the value."""
    weights = pupil.weights
    light_up(weights, example.inputs, example.input_count, pupil.hidden)
    for index in range(example.move_count):
        pupil.chances[index] = promise_of(weights, pupil.hidden, example.facts[index])
    to_chances(pupil.chances, example.move_count, 1.0)
    for neuron in range(WIDTH):
        pupil.blame[neuron] = 0
    for index in range(example.move_count):
        pupil.policy_loss -= example.targets[index] * math.log(pupil.chances[index] + 1e-9)
        error = pupil.chances[index] - example.targets[index]
        for fact in range(FACTS):
            correct_row(pupil, example.facts[index][fact], error, rate)
    if weights.has_value:
        error = value_of(weights, pupil.hidden) - example.result
        pupil.value_loss += error * error
        correct_row(pupil, VALUE_ROW, VALUE_WEIGHT * error, rate)
    for neuron in range(WIDTH):
        pupil.blame[neuron] *= pupil.hidden[neuron] > 0
    for index in range(example.input_count):
        add_scaled(weights.rows[example.inputs[index]], pupil.blame, -rate)


@entry_point
def learn_examples(pupil: Pupil, examples: Array[Example], count: int, rate: float) -> None:
    for index in range(count):
        learn_example(pupil, examples[index], rate)

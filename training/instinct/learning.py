"""The instinct in floating point, and the gradient descent by which it learns its drills."""

import math
from collections.abc import Iterator

import numpy as np

from ...engine.compiled.instinct_file import VERSION
from ...engine.core.board.moves import origin_of, target_of
from ...engine.core.board.position import Position
from ...engine.core.eval.instinct import (
    EFFECTS,
    HUNCH_ONE,
    INPUT_ONE,
    INPUT_ROWS,
    MAX_INPUT_WEIGHT,
    MAX_MOVE_WEIGHT,
    MAX_NEURON,
    MOVE_ONE,
    NEURON_SHIFT,
    NEURONS,
    PLACES,
    Glance,
    Instinct,
    effect_of,
    list_inputs,
    place_of,
)
from ...engine.core.machine.jit import entry_point, kernel, table
from ...engine.core.machine.records import F32, I64, Array, Record, array
from ...engine.core.machine.vectors import (
    LANES_32,
    PACKED_ORDER,
    filled,
    load_vector,
    maximum,
    minimum,
    store_vector,
    sum_of_floats,
)
from ...engine.core.mcts.policy import to_chances
from .drills import HOPELESS, MOST_DRILL_MOVES, Drill

# The chance that a move should get falls by a factor of e for each so many points of shortfall.
TEMPERATURE = 30
MERIT_BY_SHORTFALL: Array[float] = table(
    [*np.exp(-np.arange(HOPELESS) / TEMPERATURE), 0], np.float32
)
FIRST_SPREAD, FIRST_RATE = 0.04, 0.006
BIAS_RATE_FACTOR = 2
LARGEST_INPUT, LARGEST_MOVE_WEIGHT = MAX_INPUT_WEIGHT / INPUT_ONE, MAX_MOVE_WEIGHT / MOVE_ONE
LARGEST_NEURON = (MAX_NEURON << NEURON_SHIFT) / INPUT_ONE
STEPS_AN_EPOCH = 20  # in which the rate falls


class MoveRows(Record):
    departure: I64
    arrival: I64
    effect: I64


class Novice(Record):
    inputs: Array[Array[F32]] = array(INPUT_ROWS, NEURONS)
    departures: Array[Array[F32]] = array(PLACES, NEURONS)
    arrivals: Array[Array[F32]] = array(PLACES, NEURONS)
    effects: Array[Array[F32]] = array(EFFECTS, NEURONS)
    effect_biases: Array[F32] = array(EFFECTS)

    glance: Glance
    neurons: Array[F32] = array(NEURONS)
    blame: Array[F32] = array(NEURONS)  # how the loss grows with each neuron
    rows: Array[MoveRows] = array(MOST_DRILL_MOVES)
    chances: Array[F32] = array(MOST_DRILL_MOVES)


@kernel
def light_up(novice: Novice) -> None:
    for lane in range(0, NEURONS, LANES_32):
        total = zero = filled(np.float32, 0)
        for index in range(novice.glance.input_count):
            total += load_vector(novice.inputs[novice.glance.inputs[index]], lane)
        most = filled(np.float32, LARGEST_NEURON)
        store_vector(novice.neurons, lane, minimum(maximum(total, zero), most))
        store_vector(novice.blame, lane, zero)


@kernel
def step_against(row: Array[F32], slopes: Array[F32], rate: float, limit: float) -> None:
    least, most = filled(np.float32, -limit), filled(np.float32, limit)
    for lane in range(0, NEURONS, LANES_32):
        moved = load_vector(row, lane) - filled(np.float32, rate) * load_vector(slopes, lane)
        store_vector(row, lane, minimum(maximum(moved, least), most))


@kernel
def find_hunch(novice: Novice, position: Position, move: int, rows: MoveRows) -> float:
    glance, piece = novice.glance, position.board[origin_of(move)]
    rows.departure = place_of(glance, piece, origin_of(move))
    rows.arrival = place_of(glance, piece, target_of(move))
    rows.effect = effect_of(glance, piece, move)
    total = filled(np.float32, 0)
    for lane in range(0, NEURONS, LANES_32):
        weights = (
            load_vector(novice.departures[rows.departure], lane)
            + load_vector(novice.arrivals[rows.arrival], lane)
            + load_vector(novice.effects[rows.effect], lane)
        )
        total += weights * load_vector(novice.neurons, lane)
    return float(sum_of_floats(total)) + novice.effect_biases[rows.effect]


@kernel
def correct_move(novice: Novice, rows: MoveRows, error: float, rate: float) -> None:
    departure, arrival = novice.departures[rows.departure], novice.arrivals[rows.arrival]
    for row in departure, arrival, novice.effects[rows.effect]:
        step_against(novice.blame, row, -error, math.inf)
        step_against(row, novice.neurons, rate * error, LARGEST_MOVE_WEIGHT)
    novice.effect_biases[rows.effect] -= BIAS_RATE_FACTOR * rate * error


@kernel
def learn_drill(novice: Novice, drill: Drill, rate: float) -> float:
    """One step against the cross-entropy of the moves' chances, which it returns."""
    glance, chances, total, loss = novice.glance, novice.chances, 0.0, 0.0
    list_inputs(glance, drill.position, drill.last_placement)
    light_up(novice)
    for index in range(drill.count):
        chances[index] = find_hunch(novice, drill.position, drill.moves[index], novice.rows[index])
        total += MERIT_BY_SHORTFALL[drill.shortfalls[index]]
    to_chances(chances, drill.count, 1.0)
    weight = min(total, 1.0)  # where a capture is far better, the quiet moves hardly matter
    for index in range(drill.count):
        wanted = MERIT_BY_SHORTFALL[drill.shortfalls[index]] / max(total, 1.0)
        correct_move(novice, novice.rows[index], weight * chances[index] - wanted, rate)
        loss -= wanted * math.log(chances[index] + 1e-9)
    for neuron in range(NEURONS):
        novice.blame[neuron] *= 0 < novice.neurons[neuron] < LARGEST_NEURON
    for index in range(glance.input_count):
        step_against(novice.inputs[glance.inputs[index]], novice.blame, rate, LARGEST_INPUT)
    return loss


@entry_point
def learn_drills(
    novice: Novice, drills: Array[Drill], order: Array[I64], count: int, rate: float
) -> float:
    """Returns the mean loss."""
    loss = 0.0
    for turn in range(count):
        loss += learn_drill(novice, drills[order[turn]], rate)
    return loss / max(count, 1)


def new_novice(seed: int) -> Novice:
    novice, rng = Novice(), np.random.default_rng(seed)
    for name in "inputs", "departures", "arrivals":
        novice.data[name] = rng.normal(0, FIRST_SPREAD, novice.data[name].shape)
    return novice


def teach(novice: Novice, drills: np.ndarray, epochs: int, seed: int) -> Iterator[float]:
    """Yields the loss as each epoch ends. The rate falls in a straight line to zero."""
    rng = np.random.default_rng(seed)
    for rates in np.linspace(FIRST_RATE, 0, epochs * STEPS_AN_EPOCH, endpoint=False).reshape(
        epochs, -1
    ):
        parts = np.array_split(rng.permutation(len(drills)), STEPS_AN_EPOCH)
        losses = [
            learn_drills(novice, drills, part, len(part), step_rate) * len(part)
            for part, step_rate in zip(parts, rates, strict=True)
        ]
        yield sum(losses) / len(drills)


def quantised(novice: Novice) -> Instinct:
    instinct, floats = Instinct(), novice.data
    instinct.version = VERSION
    instinct.data["inputs"] = np.rint(floats["inputs"] * INPUT_ONE)
    for name in "departures", "arrivals", "effects":
        instinct.data[name] = np.rint(floats[name][:, PACKED_ORDER] * MOVE_ONE)
    instinct.data["effect_biases"] = np.rint(floats["effect_biases"] * HUNCH_ONE)
    return instinct

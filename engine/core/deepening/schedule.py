"""Iterative deepening and aspiration: which search of the root comes next.

Each iteration goes one ply deeper, and orders the moves for the next. A narrow window around the
last score prunes far more than a full one, and the score seldom leaves it. When it does, the same
depth is searched again with a wider one.

The driver, the extra threads and self-play all follow this one schedule. So it is plain Python,
which self-play also compiles.
"""

from .. import params
from ..machine.records import I64, Record
from ..scores import INFINITE, PROVEN_BOUND


class Schedule(Record):
    aspires: bool  # otherwise every window is a full one
    iteration: I64
    depth: I64  # of the next search: the iteration's, or a little less after failing high
    alpha: I64
    beta: I64
    margin: I64  # by which the window is to pass a score


def start_schedule(schedule: Schedule) -> None:
    schedule.iteration = schedule.depth = 1
    schedule.alpha, schedule.beta = -INFINITE, INFINITE


def new_schedule(aspires: bool) -> Schedule:
    schedule = Schedule()
    schedule.aspires = aspires
    start_schedule(schedule)
    return schedule


def take_score(schedule: Schedule, score: int) -> bool:
    """Plan the search after one that gave this score. Was that the last of its iteration?"""
    if schedule.alpha < score < schedule.beta:
        schedule.iteration = schedule.depth = schedule.iteration + 1
        is_aimed = schedule.aspires and schedule.iteration >= params.ASPIRATION_FIRST_DEPTH
        schedule.margin = params.ASPIRATION_HALF_WIDTH
        schedule.alpha = max(score - schedule.margin, -INFINITE) if is_aimed else -INFINITE
        schedule.beta = min(score + schedule.margin, INFINITE) if is_aimed else INFINITE
        return True

    schedule.margin = schedule.margin * params.ASPIRATION_GROWTH_PERCENT // 100
    is_proven = abs(score) >= PROVEN_BOUND  # such scores jump, so that side is opened fully
    if score <= schedule.alpha:
        schedule.beta = (schedule.alpha + schedule.beta) // 2
        schedule.alpha = -INFINITE if is_proven else max(score - schedule.margin, -INFINITE)
        schedule.depth = schedule.iteration
    else:
        # The move is good, and only how good is left to learn: a shallower search will do.
        schedule.beta = INFINITE if is_proven else min(score + schedule.margin, INFINITE)
        shallowest = max(schedule.iteration - params.ASPIRATION_MOST_PLIES_OFF, 1)
        schedule.depth = schedule.iteration if is_proven else max(schedule.depth - 1, shallowest)
    return False

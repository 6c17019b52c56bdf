"""AlphaZero's loop: play, learn from the games, and play again with what was learnt."""

import json
import math
import zlib
from dataclasses import asdict, astuple, dataclass
from pathlib import Path

import numpy as np

from ...bench.stats.elo import PAIR_SCORES, Z_95, elo_from_score, mean_and_deviation
from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer
from ...engine.compiled.policy_file import Policy
from ...engine.core.mcts.policy import BIAS_ROW, ROWS, WIDTH
from ...runners.workers.executor import Executor
from .examples import Example, Pupil, learn_examples
from .tasks import ExampleTask, RatingTask, make_examples, play_rating_games

VERSION = 1
EXAMPLES_A_TASK, PAIRS_A_TASK = 5000, 5
FIRST_SPREAD, FIRST_BIAS = 0.04, 0.1
LAST_RATE_SHARE = 0.05  # the rate falls in a straight line, to this much of the first
OUTCLASSED_SCORE = 0.75  # a rival that is beaten by more than this tells little, and is replaced


@dataclass(frozen=True)
class Course:
    generations: int
    positions: int  # in each
    playouts: int
    teacher_depth: int | None
    rating_games: int
    rate: float
    seed: int


@dataclass(frozen=True)
class Grade:
    policy_loss: float
    value_loss: float
    elo: float  # over the first generation
    margin: float


class Learning:
    def __init__(self, course: Course, start: Policy | None) -> None:
        self.course, self._pupil = course, Pupil()
        self.grades: list[Grade] = []
        self._rows = self._pupil.weights.data["rows"]
        self._pupil.weights.has_value = course.teacher_depth is None
        self._rows[:] = np.random.default_rng(course.seed).normal(0, FIRST_SPREAD, (ROWS, WIDTH))
        self._rows[BIAS_ROW] = FIRST_BIAS
        if start:
            self._rows[:] = start.rows
        self._plan = asdict(course) | {"start": zlib.crc32(self._rows.tobytes())}
        self._rival, self._rival_number = self.policy(), 0

    def policy(self) -> Policy:
        return Policy(self._rows.copy(), self._pupil.weights.has_value)

    def advance(self, executor: Executor) -> Grade:
        course, pupil, number = self.course, self._pupil, len(self.grades)
        examples = self._examples(executor)
        rate = course.rate * (1 - (1 - LAST_RATE_SHARE) * number / max(course.generations - 1, 1))
        pupil.policy_loss = pupil.value_loss = 0
        learn_examples(pupil, examples, len(examples), rate)
        if not (np.abs(self._rows) < np.finfo(np.float16).max).all():
            raise KeelbackError("the weights have run away: choose a lower --rate")
        losses = pupil.policy_loss / len(examples), pupil.value_loss / len(examples)
        self.grades.append(Grade(*losses, *self._rating(executor)))
        return self.grades[-1]

    def save(self, path: Path) -> None:
        state = {"version": VERSION, "plan": self._plan, "rival": self._rival_number}
        state["grades"] = list(map(astuple, self.grades))
        with atomic_writer(path) as file:
            np.savez(file, state=json.dumps(state), rows=self._rows, rival=self._rival.rows)

    def resume(self, path: Path) -> None:
        try:
            with np.load(path) as stored:
                state = json.loads(stored["state"].item())
                if state["version"] > VERSION:
                    raise KeelbackError(f"{path} needs a newer Keelback")
                for name, value in self._plan.items():
                    if (begun := state["plan"][name]) != value:
                        raise KeelbackError(f"{path} began with {name} {begun}, not {value}")
                self._rows[:], self._rival.rows[:] = stored["rows"], stored["rival"]
                self.grades = [Grade(*grade) for grade in state["grades"]]
                self._rival_number = state["rival"]
        except (KeelbackError, MemoryError, PermissionError):
            raise
        except Exception as error:  # a damaged archive can fail in any way at all
            raise KeelbackError(f"{path} is damaged") from error

    def _seed(self, task: object) -> str:
        return f"{self.course.seed} {len(self.grades)} {task}"

    def _examples(self, executor: Executor) -> np.ndarray:
        """Shuffled, and the same whichever worker finishes first."""
        course, policy = self.course, None if self.course.teacher_depth else self.policy()
        tasks = (
            ExampleTask(
                self._seed(done),
                min(course.positions - done, EXAMPLES_A_TASK),
                course.teacher_depth or course.playouts,
                policy,
            )
            for done in range(0, course.positions, EXAMPLES_A_TASK)
        )
        made = dict(executor.map_unordered(make_examples, tasks))
        whole = np.dtype((np.void, Example.dtype.itemsize))  # NumPy copies fields one by one
        examples = np.concatenate([made.pop(seed).view(whole) for seed in sorted(made)])
        order = np.random.default_rng([course.seed, len(self.grades)]).permutation(len(examples))
        return np.asarray(examples[order].view(Example.dtype))

    def _rating(self, executor: Executor) -> tuple[float, float]:
        """By games against an earlier generation, whose own rating is added."""
        course, policy, count = self.course, self.policy(), math.ceil(self.course.rating_games / 2)
        if not count:
            return 0, 0
        tasks = (
            RatingTask(
                self._seed(f"pair {done}"),
                min(count - done, PAIRS_A_TASK),
                course.playouts,
                policy,
                self._rival,
            )
            for done in range(0, count, PAIRS_A_TASK)
        )
        played = [
            pair for pairs in executor.map_unordered(play_rating_games, tasks) for pair in pairs
        ]
        # One lost pair and one won pair more keep a clean sweep finite.
        pairs = [played.count(points) + (points % 4 == 0) for points in range(len(PAIR_SCORES))]
        score, deviation = mean_and_deviation(pairs)
        slope = 400 / math.log(10) / (score * (1 - score))
        base = self.grades[self._rival_number - 1] if self._rival_number else Grade(0, 0, 0, 0)
        margin = math.hypot(base.margin, slope * Z_95 * deviation / math.sqrt(sum(pairs)))
        if score > OUTCLASSED_SCORE:
            self._rival, self._rival_number = policy, len(self.grades) + 1
        return base.elo + elo_from_score(score), margin

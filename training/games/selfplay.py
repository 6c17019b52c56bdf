"""Training games that the compiled core plays against itself, with no Python between the moves."""

from dataclasses import dataclass

from ...engine.compiled.bridge import weights_of
from ...engine.compiled.network import parse_network
from ...engine.compiled.searcher import clear_table, new_table
from ...engine.compiled.threads import SearchThread
from ...engine.core.board.position import is_tactical
from ...engine.core.deepening.whole_search import UNLIMITED, Deliberation, deepen
from ...engine.core.machine.intrinsics import copy_record
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.params import KNOWN_WIN
from ...engine.core.scores import FIFTY_MOVES, MAX_DEPTH
from ...engine.core.search.state import ROOT, StopFlag, Thread
from ...engine.core.search.tt import AGES
from .game import NO_LABEL, TrainingGame, adjudicate, label_last_entry, play, start_game

TABLE_MEGABYTES = 2  # small searches are fastest with a table that stays in the cache
MOST_NODES_PER_WANTED = 20  # stops the rare iteration that explodes


@dataclass(frozen=True)
class SelfPlaySettings:
    nodes: int  # no iteration starts after this many
    network: bytes | None  # a file's content, which a worker on another machine could not open


class SelfPlayer:
    def __init__(self, settings: SelfPlaySettings) -> None:
        network = parse_network(settings.network) if settings.network else None
        self._plan = plan = Deliberation()
        plan.max_depth, plan.enough_nodes = MAX_DEPTH, settings.nodes
        plan.max_nodes = min(settings.nodes * MOST_NODES_PER_WANTED, UNLIMITED)
        self._table = new_table(TABLE_MEGABYTES)
        self._thread = SearchThread(self._table, weights_of(network), StopFlag())

    def forget(self) -> None:
        clear_table(self._table)
        self._thread.forget()

    def play_game(self, game: TrainingGame) -> None:
        play_against_self(game, self._thread.state, self._plan)

    def close(self) -> None:
        """There is nothing to release."""


@kernel
def set_root(game: TrainingGame, thread: Thread) -> None:
    copy_record(thread.frames[ROOT].position, game.position)
    for plies_back in range(1, game.position.reversible_plies + 1):
        thread.keys[FIFTY_MOVES - plies_back] = game.keys[game.ply - plies_back]
    thread.root_count = game.legal_count
    for index in range(game.legal_count):
        thread.root_moves[index] = game.legal[index]
    thread.table.age = (thread.table.age + 1) % AGES


@entry_point
def play_against_self(game: TrainingGame, thread: Thread, plan: Deliberation) -> None:
    start_game(game)
    while True:
        set_root(game, thread)
        deepen(thread, plan)
        score, move = plan.score, thread.root_moves[0]
        # A static evaluation cannot see a tactic, so it learns only from quiet positions.
        is_quiet = not game.position.checkers and not is_tactical(game.position, move)
        if is_quiet and abs(score) < KNOWN_WIN and game.ply > 0:
            label_last_entry(game, score)
        play(game, move, NO_LABEL)
        if adjudicate(game, -score):
            return

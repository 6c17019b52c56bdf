"""Games in compiled code: of the Monte Carlo search, and of alpha-beta as its teacher."""

from ...engine.core.board.moves import MAX_MOVES
from ...engine.core.board.position import is_dead
from ...engine.core.machine.intrinsics import clear_record
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, I64, Array, Record, Ref, array
from ...engine.core.mcts.playout import expand
from ...engine.core.mcts.policy import to_chances
from ...engine.core.mcts.root import run_playouts, start_playouts
from ...engine.core.mcts.tree import SearchTree, first_child
from ...engine.core.scores import FIFTY_MOVES, INFINITE, MATE_BOUND
from ...engine.core.search.node import descend
from ...engine.core.search.root import start_search
from ...engine.core.search.search import PV_NODE, search
from ...engine.core.search.state import ROOT, Thread
from ..games.game import (
    MAX_GAME_PLIES,
    NO_LABEL,
    TrainingGame,
    has_occurred,
    play,
    random_below,
    start_game,
)
from ..games.selfplay import set_root
from .examples import MOST_EXAMPLE_MOVES, Example, write_example

NOISE_DRAWS, NOISE_SHAPE, NOISE_SHARE = 4096, 0.3, 0.25  # Dirichlet's, at the root
EXPLORING_PLIES = 30  # until then moves are drawn by their visits
CHANCE_STEPS = 1 << 30

# With a teacher, in its scores.
TEACHER_TEMPERATURE = 45.0  # a move that is this much worse gets e times less of the target
HOPELESS_MARGIN = 350  # a move that is this much worse need not be scored exactly
LOPSIDED_SCORE, LOPSIDED_ENDS_ONE_IN = 900, 6


class GameTable(Record):
    game: TrainingGame
    thread: Ref[Thread]
    effort: I64  # playouts, or the teacher's depth
    gammas: Array[F32] = array(NOISE_DRAWS)  # random numbers, of which noise is made
    chances: Array[F32] = array(MAX_MOVES)


@kernel
def is_over(game: TrainingGame) -> bool:
    position = game.position
    return (
        not game.legal_count
        or game.ply == MAX_GAME_PLIES
        or position.halfmove_clock >= FIFTY_MOVES
        or is_dead(position)
        or has_occurred(game, position.key, game.ply)
    )


@kernel
def is_mated(game: TrainingGame) -> bool:
    return not game.legal_count and game.position.checkers != 0


@kernel
def drawn_move(table: GameTable) -> int:
    left, index = random_below(table.game, CHANCE_STEPS) / CHANCE_STEPS, 0
    while index < table.game.legal_count - 1 and left >= table.chances[index]:
        left -= table.chances[index]
        index += 1
    return table.game.legal[index]


@kernel
def add_noise(table: GameTable, tree: SearchTree) -> None:
    """So that a move which the policy scorns is still tried now and then."""
    count, total = tree.root.child_count, 1e-9
    for index in range(count):
        table.chances[index] = table.gammas[random_below(table.game, NOISE_DRAWS)]
        total += table.chances[index]
    for index in range(count):
        child = tree.nodes[first_child(tree, tree.root) + index]
        child.prior += NOISE_SHARE * (table.chances[index] / total - child.prior)


@kernel
def share_out_visits(table: GameTable, tree: SearchTree, best_move: int, is_proven: bool) -> None:
    """A proven mate is not visited again, but deserves all of the target."""
    for index in range(tree.root.child_count):
        child = tree.nodes[first_child(tree, tree.root) + index]
        table.game.legal[index] = child.move
        table.chances[index] = (
            child.move == best_move if is_proven else child.visits / tree.playouts
        )


@entry_point
def play_itself(table: GameTable, tree: SearchTree, examples: Array[Example]) -> int:
    """Returns how many examples the game has given."""
    game, thread, root = table.game, table.thread, table.thread.frames[ROOT]
    count = 0
    start_game(game)
    while not is_over(game):
        set_root(game, thread)
        start_playouts(tree, thread)
        clear_record(tree.root)
        expand(tree, tree.root, root)
        add_noise(table, tree)
        run_playouts(tree, thread, table.effort)
        is_proven = thread.root_score > MATE_BOUND
        share_out_visits(table, tree, root.pv[0], is_proven)
        if game.legal_count <= MOST_EXAMPLE_MOVES:
            write_example(examples[count], root, game.legal, table.chances, game.legal_count)
            examples[count].result = game.position.side  # until the result is known
            count += 1
        play(game, drawn_move(table) if game.ply < EXPLORING_PLIES else root.pv[0], NO_LABEL)
    for index in range(count):
        is_loser = examples[index].result == game.position.side
        examples[index].result = (-1 if is_loser else 1) * is_mated(game)
    return count


@entry_point
def play_between(table: GameTable, first: SearchTree, second: SearchTree, first_side: int) -> int:
    """The first one's half points."""
    game, thread = table.game, table.thread
    clear_record(first.root)
    clear_record(second.root)
    start_game(game)
    while not is_over(game):
        tree = first if game.position.side == first_side else second
        set_root(game, thread)
        start_playouts(tree, thread)
        run_playouts(tree, thread, table.effort)
        play(game, thread.frames[ROOT].pv[0], NO_LABEL)
    return 1 if not is_mated(game) else 0 if game.position.side == first_side else 2


@entry_point
def play_teacher(table: GameTable, examples: Array[Example]) -> int:
    """Alpha-beta scores every move, and one is drawn by those scores."""
    game, thread, root = table.game, table.thread, table.thread.frames[ROOT]
    count = 0
    start_game(game)
    while not is_over(game):
        set_root(game, thread)
        start_search(thread)
        thread.root_depth, best = table.effort, HOPELESS_MARGIN - INFINITE
        for index in range(game.legal_count):
            child, beta = descend(thread, root, game.legal[index]), HOPELESS_MARGIN - best
            score = -search(thread, child, table.effort - 1, -INFINITE, beta, PV_NODE)
            table.chances[index], best = score, max(best, score)
        to_chances(table.chances, game.legal_count, TEACHER_TEMPERATURE)
        if game.legal_count <= MOST_EXAMPLE_MOVES:
            write_example(examples[count], root, game.legal, table.chances, game.legal_count)
            count += 1
        if abs(best) > LOPSIDED_SCORE and not random_below(game, LOPSIDED_ENDS_ONE_IN):
            break
        play(game, drawn_move(table), NO_LABEL)
    return count

"""Which searcher plays, and how it is set up."""

from collections.abc import Callable
from pathlib import Path

import chess

from ...common.errors import KeelbackError
from ..compiled.instinct_file import shipped_instinct
from ..compiled.monte_carlo import MonteCarloSearcher
from ..compiled.network import DEFAULT_EVALUATION, SHIPPED_NETWORK, Network, load_network
from ..compiled.policy_file import SHIPPED_POLICY, Policy, load_policy
from ..compiled.searcher import CompiledSearcher
from ..core.eval.nnue import Weights
from ..core.syzygy.shelf import Shelf
from ..reference.piece_square import evaluate, evaluate_in_python
from ..reference.searcher import Algorithm, ReferenceSearcher
from ..searcher import Probing, Searcher

ALGORITHMS = ("compiled", "alphabeta", "minimax", "mcts")
COMPILED_ALGORITHMS = ("compiled", "mcts")
EVALUATIONS = ("nnue", "pst")
DEFAULT_HASH_MB = 32
MAX_HASH_MB = 1 << 20
MAX_THREADS = 256


class Searchers:
    """Holds the settings. They take effect at the next `current`, so any order of changes works.

    While the compiled core is not loaded, reference alpha-beta stands in, in plain Python.
    """

    def __init__(self, is_core_loaded: Callable[[], bool], notify: Callable[[str], None]) -> None:
        self.algorithm = "compiled"
        self.hash_mb = DEFAULT_HASH_MB
        self.threads = 1
        self.evaluation = DEFAULT_EVALUATION
        self._network: Network | None = None  # None for the shipped one, until it is needed
        self._policy: Policy | None = None  # likewise
        self._is_core_loaded = is_core_loaded
        self._notify = notify
        self._compiled: CompiledSearcher | None = None
        # What the compiled searcher was last asked for.
        self._hash_mb_asked = self._threads_asked = 0
        self._network_asked: Network | None = None
        self._policy_asked: Policy | None = None

    def use_network_file(self, path: Path | None) -> None:
        """None means the shipped network. A bad file raises, and leaves the current one in use."""
        self._network = load_network(path) if path else None

    def use_policy_file(self, path: Path | None) -> None:
        self._policy = load_policy(path) if path else None

    def use_evaluation(self, evaluation: str) -> None:
        if evaluation == "nnue":
            self._load_network()  # so that a failure leaves the setting as it was
        self.evaluation = evaluation

    def current(self) -> Searcher:
        if self._is_core_loaded() and self.algorithm in COMPILED_ALGORITHMS:
            return self._set_up_compiled()
        algorithm: Algorithm = "minimax" if self.algorithm == "minimax" else "alphabeta"
        return ReferenceSearcher(algorithm, evaluate=self._piece_square())

    def prepare(self) -> None:
        """Do now, off the clock, whatever would make the next search slow to start."""
        asked = self._hash_mb_asked
        self.current()
        if self._hash_mb_asked != asked:
            self.new_game()  # the system maps new memory only when it is first written

    def is_compiled(self, searcher: Searcher) -> bool:
        return searcher is self._compiled

    def use_tablebases(self, shelf: Shelf, probing: Probing) -> None:
        if self._compiled:
            self._compiled.set_tablebases(shelf, probing)

    def aims_its_window(self, searcher: Searcher) -> bool:
        return self.is_compiled(searcher) and self.algorithm != "mcts"

    def evaluate(self, board: chess.Board) -> int:
        """The static score that the current searcher would give."""
        if self.is_compiled(self.current()) and self._compiled:
            return self._compiled.evaluate(board)
        return self._piece_square()(board)

    def weights(self) -> Weights:
        """Those that the current algorithm evaluates by."""
        is_compiled = self.algorithm in COMPILED_ALGORITHMS
        return self._set_up_compiled().weights if is_compiled else Weights()

    def new_game(self) -> None:
        if self._compiled:  # the reference searchers remember nothing
            self._set_up_compiled().new_game()  # never clear a table that is about to be replaced

    def _piece_square(self) -> Callable[[chess.Board], int]:
        return evaluate if self._is_core_loaded() else evaluate_in_python

    def _set_up_compiled(self) -> CompiledSearcher:
        is_tree = self.algorithm == "mcts"
        if self._compiled is None or is_tree != isinstance(self._compiled, MonteCarloSearcher):
            self._compiled = None  # its memory first
            self._compiled = MonteCarloSearcher() if is_tree else CompiledSearcher()
            self._hash_mb_asked = self._threads_asked = 0
            self._network_asked = self._policy_asked = None
            if fault := shipped_instinct()[1]:
                self._notify(f"{fault}; ordering moves without it")
        if isinstance(self._compiled, MonteCarloSearcher):
            self._policy = self._policy or load_policy(SHIPPED_POLICY)
            if self._policy is not self._policy_asked:
                self._policy_asked = self._policy
                self._compiled.set_policy(self._policy)
        network = self._network_to_use()
        if network is not self._network_asked:
            self._network_asked = network
            try:
                self._compiled.set_network(network)
            except MemoryError:
                self._notify("too little memory for the network; using the piece-square tables")
                self.evaluation, self._network_asked = "pst", None
                self._compiled.set_network(None)
        if self.threads != self._threads_asked:
            self._threads_asked = self.threads
            if (got := self._compiled.set_threads(self.threads)) < self.threads:
                fault = "mcts cannot use" if is_tree else "could not start"
                self._notify(f"{fault} {self.threads} threads; using {got}")
        if self.hash_mb != self._hash_mb_asked:
            self._hash_mb_asked = self.hash_mb
            if (got := self._compiled.set_hash(self.hash_mb)) < self.hash_mb:
                self._notify(f"could not get {self.hash_mb} MB for the hash table; using {got} MB")
        return self._compiled

    def _network_to_use(self) -> Network | None:
        try:
            return self._load_network() if self.evaluation == "nnue" else None
        except KeelbackError as error:  # a damaged installation can still play
            self._notify(f"{error}; using the piece-square tables")
            self.evaluation = "pst"
            return None

    def _load_network(self) -> Network:
        if self._network is None:
            self._network = load_network(SHIPPED_NETWORK)
        return self._network

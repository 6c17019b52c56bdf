"""The path from stored games to a loaded network, on a tiny scale."""

import json
import os
import re
import runpy
import shutil

import chess
import numpy as np
import pytest

from keelback import Engine, KeelbackError, Limits
from keelback.engine.compiled.network import load_network
from keelback.engine.core.eval.architecture import SCORE_SCALE
from keelback.training import fit_wdl
from keelback.training.games.dataset import Dataset, Window
from keelback.training.games.samples import RUN
from keelback.training.games.shards import read_shard
from keelback.training.learning.adam import MEAN_DECAY, pace_of
from keelback.training.learning.checkpoint import restore_checkpoint, save_checkpoint
from keelback.training.learning.layers import grown, random_layers
from keelback.training.learning.network_model import NetworkModel
from keelback.training.learning.slopes import SHARED_ERROR
from keelback.training.learning.table_model import TableModel
from keelback.training.learning.trainer import Trainer
from keelback.training.learning.views import CHUNK

from support.boards import (
    board_of_sample,
    exact_score,
    plain_network_output,
    random_deep_network,
    random_game,
    random_network,
    searcher_with,
)
from support.commands import DATA, run_keelback

FORMAT_1_SHARD = DATA / "format-1.shard"


@pytest.mark.parametrize(("kings", "stages", "buckets"), [(4, 1, 4), (4, 1, 120), (24, 3, 8)])
def test_the_trainer_computes_the_network_and_its_gradient(shard, data, kings, stages, buckets):
    network = random_network(128, buckets, kings)  # some neurons are clipped at each end
    layers = grown(network, 128, kings, buckets, seed=1)
    model = NetworkModel(layers, threads=1)
    # Lone samples, and then three runs.
    order = np.r_[100:2400:80, 2 * RUN : 3 * RUN, 0 : 2 * RUN - 3].astype(np.int32)
    samples = data.read(Window(shard.batches[:1]))
    boards = [board_of_sample(sample) for sample in samples[order]]
    same_run = np.equal.outer(order // RUN, order // RUN) & np.not_equal.outer(order, order)

    def errors_for_white(layers):
        outputs = np.array([plain_network_output(*layers, board) for board in boards])
        errors = 1 / (1 + np.exp(-outputs)) - samples["target"][order]
        return np.where([board.turn for board in boards], errors, -errors)

    def plain_loss(layers):
        errors = errors_for_white(layers)
        return errors @ errors - SHARED_ERROR * errors @ same_run @ errors

    squared = (errors_for_white(layers) ** 2).sum()
    assert model.loss(0, samples, order, learn=True) == pytest.approx(squared, rel=1e-4)
    model.step(0, pace_of(1, rate=0, weight_decay=0))
    # After one step, Adam's mean is a known share of the gradient. A stage's last has their sum.
    hidden, *rest = (mean / (1 - MEAN_DECAY) for mean in model.layers("means"))
    staged = np.stack(np.split(hidden, stages))
    assert np.allclose(staged[:, -1], staged[:, :-1].sum(axis=1), rtol=0, atol=1e-5)
    rng = np.random.default_rng(1)
    for name, gradient in zip(layers._fields, [np.concatenate(staged[:, :-1]), *rest], strict=True):
        nudge, start = rng.normal(0, 1e-6, gradient.shape), getattr(layers, name)
        ahead, behind = (layers._replace(**{name: start + by}) for by in (nudge, -nudge))
        slope = (plain_loss(ahead) - plain_loss(behind)) / 2
        typical = 1e-6 * float(np.linalg.norm(gradient))  # one slope may be near zero by chance
        assert slope == pytest.approx((gradient * nudge).sum(), abs=0.1 * typical)


@pytest.mark.parametrize("network_of", [random_network, random_deep_network])
def test_sums_mended_from_a_neighbour_equal_fresh_ones(shard, data, network_of):
    model = NetworkModel(grown(network_of(128, 4, king_buckets=16), 128, 16, 4, seed=1), threads=1)
    samples = data.read(Window(shard.batches))
    alone = [model.loss(0, samples, np.int32([each]), learn=False) for each in range(len(samples))]
    # Forwards and backwards, with each sample twice over, through more than one chunk.
    there = np.arange(len(samples), dtype=np.int32)
    order = np.resize(np.r_[there, there[::-1].repeat(2)], 2 * CHUNK + 100)
    together = model.loss(0, samples, order, learn=False)
    assert together == pytest.approx(np.take(alone, order).sum(), rel=1e-9)


def test_the_tuner_computes_its_gradient(data):
    model, rng = TableModel(threads=1), np.random.default_rng(1)
    start, order = rng.normal(0, 0.1, model.weights.shape), np.arange(500, dtype=np.int32)

    def loss_at(weights, learn=False):
        model.weights[:] = weights
        return model.loss(0, data.held_out, order, learn)

    loss_at(start, learn=True)
    nudge = rng.normal(0, 1e-4, start.shape)
    slope = (loss_at(start + nudge) - loss_at(start - nudge)) / 2
    assert slope == pytest.approx(model.gradients[0] @ nudge, rel=0.02)


def new_trainer(data):
    model = NetworkModel(random_layers(64, 2, 2, seed=1), threads=2)
    return Trainer(model, data, epochs=3, rate=0.01, seed=1), model


def test_training_resumes_exactly_and_integers_stay_close(shard, data, tmp_path):
    trainer, whole = new_trainer(data)
    reports = list(trainer.run(lambda _: None))
    assert reports[-1].held_out_loss < reports[0].held_out_loss

    trainer, model = new_trainer(data)
    next(trainer.run(lambda _: None))
    save_checkpoint(tmp_path / "checkpoint", trainer, model, {"width": 64})
    trainer, resumed = new_trainer(data)
    with pytest.raises(KeelbackError, match="width 64, not 128"):
        restore_checkpoint(tmp_path / "checkpoint", trainer, resumed, {"width": 128})
    restore_checkpoint(tmp_path / "checkpoint", trainer, resumed, {"width": 64})
    assert list(trainer.run(lambda _: None)) == reports[1:]
    assert all(map(np.array_equal, resumed.layers(), whole.layers()))

    layers = whole.layers()
    searcher = searcher_with(layers.quantised())
    errors = [
        searcher.evaluate(board) - SCORE_SCALE * plain_network_output(*layers, board)
        for board in map(board_of_sample, data.read(Window(shard.batches[:1])))
    ]
    assert np.abs(errors).mean() < 12


def test_a_flipped_bit_in_a_checkpoint_is_refused_or_harmless(tmp_path):
    whole, path = (DATA / "format-1.checkpoint").read_bytes(), tmp_path / "checkpoint"
    data = Dataset([read_shard(FORMAT_1_SHARD)], None, 0.1)
    model = NetworkModel(random_layers(64, 1, 2, seed=9), threads=1)
    trainer = Trainer(model, data, epochs=4, rate=1, seed=1)
    restore_checkpoint(DATA / "format-1.checkpoint", trainer, model, {})
    expected, refusals = model.layers(), 0
    for place in [*range(200), *range(len(whole) - 250, len(whole))]:
        content = bytearray(whole)
        content[place] ^= 1 << place % 8
        path.write_bytes(content)
        try:
            restore_checkpoint(path, trainer, model, {})
        except KeelbackError:
            refusals += 1
        assert all(map(np.array_equal, model.layers(), expected))
    assert refusals > 100


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_run_that_was_replacing_a_network_goes_on(tmp_path, flags):
    out = tmp_path / "k.nnue"
    out.write_text("an earlier network")
    os.utime(out, (0, 0))
    shutil.copyfile(DATA / "format-1.checkpoint", tmp_path / "k.nnue.checkpoint")
    words = ["train", FORMAT_1_SHARD, "--out", out, "--width", 64, "--buckets", 2, *flags]
    assert "going on from" in run_keelback(*words).stdout
    shutil.copyfile(DATA / "format-1.checkpoint", tmp_path / "k.nnue.checkpoint")
    done = run_keelback(*words, "--seed", 2, status=0 if flags else 1)
    assert "is from a run with seed 1, not 2" in done.stderr


def test_a_checkpoint_of_format_1_holds_the_network_of_that_moment_and_goes_on(tmp_path):
    """The release wrote both files after two of this command's four epochs."""
    checkpoint = shutil.copy(DATA / "format-1.checkpoint", tmp_path / "old.nnue.checkpoint")
    model = NetworkModel(random_layers(64, 1, 2, seed=9), threads=1)
    data = Dataset([read_shard(FORMAT_1_SHARD)], None, 0.1)
    restore_checkpoint(checkpoint, Trainer(model, data, epochs=4, rate=1, seed=1), model, {})
    restored, released = model.layers().quantised(), load_network(DATA / "format-1.nnue")
    assert all(map(np.array_equal, vars(restored).values(), vars(released).values()))

    words = ["--out", tmp_path / "old.nnue", "--width", 64, "--buckets", 2]
    output = run_keelback("train", FORMAT_1_SHARD, *words).stdout
    assert "going on from" in output
    assert float(re.search(r"loss (\S+),", output)[1]) < 0.005391  # where it had come to


def test_a_checkpoint_of_format_2_goes_on_as_a_single_layer(tmp_path):
    """Those of that format had the arrays of a single layer, and no setting for the kind."""
    model = NetworkModel(random_layers(64, 1, 2, seed=9), threads=1)
    trainer = Trainer(
        model, Dataset([read_shard(FORMAT_1_SHARD)], None, 0.1), epochs=4, rate=1, seed=1
    )
    restore_checkpoint(DATA / "format-1.checkpoint", trainer, model, {})
    with np.load(DATA / "format-1.checkpoint") as stored:
        state = json.loads(stored["state"].item()) | {"version": 2}
    arrays = {
        f"{name}.{layer}": getattr(model.layers(name), layer)
        for name in ("weights", "means", "squares")
        for layer in ("hidden", "output", "output_bias")
    }
    with (tmp_path / "two.checkpoint").open("wb") as file:
        np.savez(file, state=json.dumps(state), **arrays)
    shutil.copy(DATA / "format-1.checkpoint", tmp_path / "one.checkpoint")

    words = ["train", FORMAT_1_SHARD, "--width", 64, "--buckets", 2, "--out"]
    refused = run_keelback(*words, tmp_path / "two", "--deep", status=1)
    assert "is from a run with deep False, not True" in refused.stderr
    for name in "one", "two":
        assert "going on from" in run_keelback(*words, tmp_path / name).stdout
    assert (tmp_path / "two").read_bytes() == (tmp_path / "one").read_bytes()


@pytest.mark.parametrize("network_of", [random_network, random_deep_network])
@pytest.mark.parametrize(
    ("king_buckets", "shape"),
    [(2, (64, 2, 2)), (2, (192, 2, 2)), (2, (64, 8, 2)), (2, (128, 4, 8)), (8, (128, 16, 4))],
)
def test_a_grown_network_starts_with_the_same_scores(network_of, king_buckets, shape):
    small = network_of(64, 2, king_buckets)
    large = grown(small, *shape, seed=1).quantised()
    assert type(large) is type(small)
    assert (large.width, large.king_buckets, large.output_buckets) == shape
    for king in chess.SQUARES:
        board = random_game(seed=king, plies=2 * king)
        if board.king(chess.BLACK) != king:
            board.set_piece_at(king, board.remove_piece_at(board.king(chess.WHITE)))
        assert exact_score(large, board) == pytest.approx(exact_score(small, board))


@pytest.mark.parametrize(
    ("few", "many"),
    [((1, 2), (1, 24)), ((1, 8), (1, 72)), ((4, 24), (24, 120)), ((24, 8), (24, 24))],
)
def test_buckets_for_more_leads_and_stages_start_with_the_same_scores(few, many):
    small = random_network(64, *reversed(few))
    large = grown(small, 64, *many, seed=1).quantised()
    for board in (random_game(seed, 3 * seed) for seed in range(60)):
        assert exact_score(large, board) == pytest.approx(exact_score(small, board))


def test_train_goes_on_from_a_network_and_grows_it(folder, tmp_path):
    def train(name, *words, **options):
        done = run_keelback("train", folder, "--out", tmp_path / name, *words, **options)
        return done.stderr or float(re.search(r"held out (\S+)\n", done.stdout)[1])

    first = train("small", "--width", 64, "--epochs", 1)
    more = ["--start-from", tmp_path / "small", "--epochs", 1, "--rate", 0.002]
    assert train("large", *more, "--width", 128, "--king-buckets", 2) < first
    large = load_network(tmp_path / "large")
    assert (large.width, large.king_buckets, large.output_buckets) == (128, 2, 8)
    assert large.output[..., 64:].any()  # the new neurons have found work
    assert train("split", *more, "--width", 128, "--king-buckets", 24, "--split") < first
    assert "can only grow" in train("smaller", *more, "--buckets", 4, status=1)
    assert "also an input" in train("small", *more, "--overwrite", status=1)


def test_train_makes_a_network_that_plays(folder, tmp_path):
    out, plot = tmp_path / "mine.nnue", tmp_path / "loss.svg"
    words = ["train", folder, "--out", out, "--width", 64, "--buckets", 1, "--plot", plot]
    run_keelback(*words)
    assert "held-out games" in plot.read_text()
    assert "already exists" in run_keelback(*words, status=1).stderr
    hanging_queen = chess.Board("rnb1kbnr/pppp1ppp/8/4p3/4P2q/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3")
    assert Engine(eval_file=out).search(hanging_queen, Limits(depth=4)).move.uci() == "f3h4"


def test_tune_writes_tables_in_which_the_pieces_rank_as_usual(folder, tmp_path):
    run_keelback("tune", folder, "--out", tmp_path / "tables.py", "--epochs", 4)
    tables = runpy.run_path(str(tmp_path / "tables.py"))
    pawn, knight, bishop, rook, queen, _ = map(sum, tables["PIECE_VALUES"])
    assert 0 < pawn < min(knight, bishop) <= max(knight, bishop) < rook < queen
    assert np.shape(tables["MIDDLEGAME"]) == np.shape(tables["ENDGAME"]) == (6, 64)


def test_the_win_model_is_recovered_from_games_that_follow_it():
    rng = np.random.default_rng(1)
    score, fullness = rng.uniform(-700, 700, 40_000), rng.random(40_000)
    luck = rng.logistic(0, 50 + 60 * fullness)
    result = np.sign(score + luck) * (np.abs(score + luck) > 300 - 50 * fullness)
    fitted = fit_wdl.fit(np.column_stack([score, fullness, result]))
    assert fitted == pytest.approx([300, 250, 50, 110], abs=8)

"""The whole path from games to a loaded network, on a tiny scale."""

import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import Engine, KeelbackError, Limits
from keelback.engine.compiled.bridge import decode_move
from keelback.engine.compiled.network import load_network
from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.core.eval.architecture import SCORE_SCALE
from keelback.training import fit_wdl
from keelback.training.games import dataset
from keelback.training.games.dataset import Dataset, Window
from keelback.training.games.game import NO_LABEL
from keelback.training.games.samples import RUN
from keelback.training.games.shards import HEADER_BYTES, read_shard
from keelback.training.learning.adam import MEAN_DECAY, pace_of
from keelback.training.learning.backprop import SHARED_ERROR
from keelback.training.learning.checkpoint import restore_checkpoint, save_checkpoint
from keelback.training.learning.layers import grown, random_layers
from keelback.training.learning.network_model import NetworkModel
from keelback.training.learning.table_model import TableModel
from keelback.training.learning.trainer import Trainer
from keelback.training.learning.views import CHUNK

from support.boards import exact_score, games, plain_network_output, random_network, searcher_with
from support.commands import DATA, run_keelback, start_keelback, wait_until
from support.matches import engines_running, logged, scripted

SELF_PLAY = ["--evaluation", "pst", "--nodes", "100", "--concurrency", "2"]
FORMAT_1_SHARD = DATA / "format-1.shard"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    run_keelback("datagen", folder, "--positions", 60_000, *SELF_PLAY)
    return folder


@pytest.fixture(scope="module")
def shard(folder):
    return read_shard(folder / "seed-1.shard")


@pytest.fixture(scope="module")
def data(shard):
    return Dataset([shard], None, result_weight=0)


def replay(batch):
    """The labelled positions of a batch, read with python-chess as the format's manual says."""
    words = batch.read_words().tolist()
    while words:
        count, _result, *words = words
        entries, words, board = words[: 2 * count], words[2 * count :], chess.Board()
        for number, label in zip(entries[::2], entries[1::2], strict=True):
            move = decode_move(number & 0x7FFF, chess960=False)
            assert board.is_legal(move)
            board.push(move)
            if label != NO_LABEL:
                yield board.copy(stack=False), label
            if number < 0:
                board.pop()


def contents(path):
    return {batch.number: batch.read_words().tobytes() for batch in read_shard(path).batches}


def test_samples_are_the_labelled_positions_of_legal_games(shard, data):
    labelled, samples = list(replay(shard.batches[0])), data.read(Window(shard.batches[:1]))
    assert len(labelled) == len(samples) == shard.batches[0].positions
    for (board, label), sample in zip(labelled, samples, strict=True):
        assert not board.is_check()
        assert int(sample["squares"]) % 2**64 == board.occupied
        assert sample["target"] == pytest.approx(1 / (1 + np.exp(-label / SCORE_SCALE)))


def test_held_out_games_are_never_learnt_from(shard, data):
    learnt = [batch.number for window in data.plan(1, seed=1) for batch in window.batches]
    held_out = [batch for batch in shard.batches if batch.number not in learnt]
    assert len(learnt) == len(set(learnt))
    assert sum(batch.positions for batch in held_out) == len(data.held_out) > 0


def test_more_data_makes_more_windows_and_not_larger_ones(shard, monkeypatch):
    monkeypatch.setattr(dataset, "WINDOW_POSITIONS", 6000)
    largest_batch = max(batch.positions for batch in shard.batches)
    for positions in 6000, 60_000:
        data = Dataset([shard], positions, 0)
        windows = [data.read(window) for window in data.plan(1, seed=1)]
        assert max(map(len, windows)) <= 6000 + largest_batch
        whole = data.read(Window([b for b in shard.batches if b in data._batches]))
        assert sorted(np.concatenate(windows)["squares"]) == sorted(whole["squares"])


def test_a_killed_run_resumes_to_the_same_games(folder, tmp_path):
    words = ["datagen", tmp_path, "--positions", 60_000, *SELF_PLAY]
    path = tmp_path / "seed-1.shard"
    with start_keelback(*words) as run:
        wait_until(lambda: path.exists() and path.stat().st_size > 30_000)
        run.kill()
    path.write_bytes(path.read_bytes()[:-11])  # as if the kill came in the middle of a write
    run_keelback(*words)
    resumed, whole = contents(path), contents(folder / "seed-1.shard")
    assert len(resumed) == len(read_shard(path).batches)
    assert read_shard(path).positions >= 60_000
    assert len(resumed.keys() & whole.keys()) >= 15
    assert all(resumed[number] == whole[number] for number in resumed.keys() & whole.keys())


def test_a_cluster_plays_the_same_games(folder, tmp_path, distributed):
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None) as c:
        where = ["--scheduler", c.scheduler_address]
        run_keelback("datagen", tmp_path, "--positions", 60_000, *SELF_PLAY[:4], *where)
    remote, local = contents(tmp_path / "seed-1.shard"), contents(folder / "seed-1.shard")
    assert all(remote[number] == local[number] for number in range(15))


def test_a_teacher_labels_several_moves_of_each_position(tmp_path, installed):
    run_keelback("datagen", tmp_path, "--positions", 20_000, "--teacher", installed("stockfish"))
    shard = read_shard(tmp_path / "seed-1.shard")
    assert shard.description["source"].startswith("Stockfish")
    labelled = [pair for batch in shard.batches[:8] for pair in replay(batch)]
    searcher = CompiledSearcher()
    ours = [np.clip(searcher.evaluate(board), -2000, 2000) for board, _ in labelled]
    assert np.corrcoef(ours, [np.clip(label, -1000, 1000) for _, label in labelled])[0, 1] > 0.6


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("pass", "not a working UCI engine: it exited"),
        ("input(); 1 / 0", "exited with code 1: ZeroDivisionError"),
        ("input(); print('uciok', flush=True); input()", "no option MultiPV"),
        (
            "for line in __import__('sys').stdin: print("
            "'option name MultiPV type spin default 1 min 1 max 9\\nuciok\\n"
            "readyok\\ninfo score cp 1 pv a1h8\\nbestmove a1h8', flush=True)",
            "no legal, scored move",
        ),
    ],
)
def test_a_faulty_teacher_is_named(tmp_path, script, cause):
    (tmp_path / "teacher.py").write_text(script)
    teacher = f'"{sys.executable}" "{tmp_path / "teacher.py"}"'
    done = run_keelback("datagen", tmp_path, "--positions", 99, "--teacher", teacher, status=1)
    assert cause in done.stderr


def test_no_teacher_outlives_a_killed_run(tmp_path):
    hung = scripted("--fault", "hang", "--child", "--log", tmp_path)
    words = ["datagen", "games", "--positions", 99, "--teacher", hung, "--lines", 1]
    with start_keelback(*words, "--concurrency", 1, cwd=tmp_path) as run:
        wait_until(lambda: any("asleep" in lines for lines in logged(tmp_path)))
        run.kill()
    wait_until(lambda: not engines_running(tmp_path))


def test_a_shard_is_not_continued_with_other_settings(folder):
    before = (folder / "seed-1.shard").read_bytes()
    done = run_keelback("datagen", folder, "--positions", 10**6, "--evaluation", "pst", status=1)
    assert "was begun with limit 'nodes 100'" in done.stderr
    assert (folder / "seed-1.shard").read_bytes() == before


@pytest.mark.parametrize(
    ("place", "cause"),
    [(0, "not a Keelback shard"), (9, "newer Keelback"), (16, "description")],
)
def test_a_damaged_shard_is_refused(folder, tmp_path, place, cause):
    path = Path(shutil.copy(folder / "seed-1.shard", tmp_path))
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)
    with pytest.raises(KeelbackError, match=cause):
        read_shard(path)


@pytest.mark.parametrize("place", [-HEADER_BYTES, -1, 5], ids=["header", "its check", "games"])
def test_a_damaged_batch_is_skipped_and_made_again(folder, shard, tmp_path, place):
    path = Path(shutil.copy(shard.path, tmp_path))
    content, lost = bytearray(path.read_bytes()), shard.batches[3]
    content[lost.offset + place] ^= 1
    path.write_bytes(content)
    assert contents(path).keys() == contents(shard.path).keys() - {lost.number}
    if place > 0:
        words = ["--out", tmp_path / "out", "--width", 64, "--epochs", 1]
        assert f"batch {lost.number} fails its" in run_keelback("train", path, *words).stderr
        run_keelback("datagen", tmp_path, "--positions", shard.positions, *SELF_PLAY)
        assert lost.number in contents(path)
        assert not read_shard(path).damage


def test_a_shard_of_format_1_still_reads():
    shard = read_shard(FORMAT_1_SHARD)
    assert sum(1 for batch in shard.batches for _ in replay(batch)) == shard.positions > 0
    assert len(Dataset([shard], None, 0).read(Window(shard.batches))) == shard.positions


def test_the_trainer_computes_the_network_and_its_gradient(shard, data):
    network = random_network(128, 4, king_buckets=4)  # some neurons are clipped at each end
    layers = grown(network, 128, 4, 4, seed=1)
    model = NetworkModel(layers, threads=1)
    # Lone samples, and then three runs.
    order = np.r_[100:2400:80, 2 * RUN : 3 * RUN, 0 : 2 * RUN - 3].astype(np.int32)
    boards = [board for board, _ in replay(shard.batches[0])]
    boards, samples = [boards[index] for index in order], data.read(Window(shard.batches[:1]))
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
    # After one step, Adam's mean is a known share of the gradient. The last bucket's is their sum.
    hidden, *rest = (mean / (1 - MEAN_DECAY) for mean in model.layers("means"))
    assert hidden[-1] == pytest.approx(hidden[:-1].sum(axis=0), abs=1e-5)
    rng = np.random.default_rng(1)
    for name, gradient in zip(layers._fields, [hidden[:-1], *rest], strict=True):
        nudge, start = rng.normal(0, 1e-6, gradient.shape), getattr(layers, name)
        ahead, behind = (layers._replace(**{name: start + by}) for by in (nudge, -nudge))
        slope = (plain_loss(ahead) - plain_loss(behind)) / 2
        typical = 1e-6 * float(np.linalg.norm(gradient))  # one slope may be near zero by chance
        assert slope == pytest.approx((gradient * nudge).sum(), abs=0.1 * typical)


def test_sums_mended_from_a_neighbour_equal_fresh_ones(shard, data):
    model = NetworkModel(
        grown(random_network(128, 4, king_buckets=8), 128, 8, 4, seed=1), threads=1
    )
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
        for board, _ in replay(shard.batches[0])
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


@given(games(), st.sampled_from([(64, 2, 2), (192, 2, 2), (64, 8, 2), (128, 4, 8)]))
@settings(max_examples=40)
def test_a_grown_network_starts_with_the_same_scores(board, shape):
    small = random_network(64, 2, king_buckets=2)
    large = grown(small, *shape, seed=1).quantised()
    assert (large.width, large.king_buckets, large.output_buckets) == shape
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

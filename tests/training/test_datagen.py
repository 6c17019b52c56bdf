"""Playing games, storing them in shards, and reading them back as samples."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from keelback import KeelbackError
from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.core.eval.architecture import SCORE_SCALE
from keelback.training.games import dataset
from keelback.training.games.dataset import Dataset, Window
from keelback.training.games.shards import HEADER_BYTES, read_shard

from support.commands import DATA, SELF_PLAY, run_keelback, start_keelback, wait_until
from support.matches import engines_running, logged, scripted
from support.shards import contents, labelled_positions

FORMAT_1_SHARD = DATA / "format-1.shard"


def test_samples_are_the_labelled_positions_of_legal_games(shard, data):
    labelled, samples = (
        list(labelled_positions(shard.batches[0])),
        data.read(Window(shard.batches[:1])),
    )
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
    labelled = [pair for batch in shard.batches[:8] for pair in labelled_positions(batch)]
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
    assert (
        sum(1 for batch in shard.batches for _ in labelled_positions(batch)) == shard.positions > 0
    )
    assert len(Dataset([shard], None, 0).read(Window(shard.batches))) == shard.positions

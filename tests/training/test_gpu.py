"""Training on a GPU, against the same on the processor. Without one, Triton's interpreter runs."""

import os

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the gpu extra")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    os.environ["TRITON_INTERPRET"] = "1"

# ruff: noqa: E402
from keelback.engine.compiled.bridge import position_of
from keelback.training.games.samples import Sample
from keelback.training.gpu.launch import as_tensor
from keelback.training.gpu.model import GpuModel
from keelback.training.gpu.stream import GpuStream, Hall
from keelback.training.gpu.teacher import BatchTeacher
from keelback.training.gpu.trainer import GpuTrainer
from keelback.training.labelling.stream import FreshPositions
from keelback.training.labelling.teacher_file import load_teacher
from keelback.training.labelling.teacher_network import Scorer, teacher_score
from keelback.training.learning.adam import pace_of
from keelback.training.learning.layers import random_layers
from keelback.training.learning.network_model import NetworkModel

from support.boards import board_of_sample

SCALE = 220


@pytest.fixture(scope="module")
def teacher(teacher_file):
    return load_teacher(teacher_file)[0]


@pytest.fixture(scope="module")
def samples(teacher):
    """Each from another part of a game, so that they fall into many buckets."""
    made = FreshPositions(teacher, SCALE, threads=1).make("test", 64_000)
    return made[:: 1000 if DEVICE == "cpu" else 10].copy()


def scores_on_processor(teacher, samples):
    scorer = Scorer()
    scorer.weights = teacher
    return [teacher_score(scorer, position_of(board_of_sample(each))) for each in samples]


def test_the_teacher_gives_the_same_scores(teacher, samples):
    found = BatchTeacher(teacher, DEVICE).scores(as_tensor(samples, DEVICE))
    assert found.tolist() == scores_on_processor(teacher, samples)


def test_games_give_quiet_legal_positions_with_their_labels(teacher, samples):
    hall = Hall(BatchTeacher(teacher, DEVICE), SCALE, 4, "test", as_tensor(samples, DEVICE))
    window = torch.empty((64 if DEVICE == "cpu" else 6400, 48), dtype=torch.uint8, device=DEVICE)
    hall.fill(window)
    made = window.cpu().numpy().view(Sample.dtype).ravel()
    wanted = made[made["target"] >= 0]
    assert len(wanted) > 0.8 * len(made)
    assert all(b.is_valid() and not b.is_check() for b in map(board_of_sample, wanted))
    logits = np.array(scores_on_processor(teacher, wanted)) * 100 / 361 / SCALE
    least, most = np.sort(1 / (1 + np.exp(-np.array([logits, 1.25 * logits]))), axis=0)
    assert np.all((least - 1e-5 < wanted["target"]) & (wanted["target"] < most + 1e-5))


@pytest.mark.parametrize(("width", "king_buckets", "buckets"), [(64, 1, 1), (192, 8, 8)])
def test_outputs_and_gradients_are_those_of_autograd(samples, width, king_buckets, buckets):
    from keelback.training.gpu.first_layer import inputs_of

    rng, layers = np.random.default_rng(1), random_layers(width, king_buckets, buckets, seed=1)
    hidden = np.round(255 * (layers.hidden + rng.normal(0, 0.1, layers.hidden.shape))) / 255
    layers = layers._replace(
        hidden=hidden,
        output=rng.normal(0, 0.1, layers.output.shape),
        output_bias=rng.normal(0, 0.1, buckets),
    )
    model, on_device = GpuModel(layers, DEVICE), as_tensor(samples, DEVICE)
    order = np.arange(len(samples), dtype=np.int32)
    loss = NetworkModel(layers, threads=1).loss(0, samples, order, learn=False)
    assert float(model.squared_errors(on_device).sum()) == pytest.approx(loss, rel=1e-4)

    hidden, head, bias = (torch.tensor(each, requires_grad=True) for each in layers)
    rows = inputs_of(on_device, king_buckets).cpu().long()
    kings = rows[:, :1] // 768
    sums = (hidden[kings, rows % 768] * (rows >= 0)[..., None]).sum(1) + hidden[kings[:, 0], 768]
    squares = (sums + 1e-9).clamp(0, 1).square().view(2, len(samples), width).transpose(0, 1)
    chosen = (samples["count"].astype(int) - 1) * buckets // 32
    slopes = torch.tensor(rng.normal(0, 0.02, len(samples)))
    ((squares * head[chosen]).sum((1, 2)) + bias[chosen]).backward(slopes)
    found = model.forward(on_device).gradients(slopes.float().to(DEVICE))
    for ours, true in zip(found, (hidden.grad, head.grad, bias.grad), strict=True):
        assert (ours.cpu() - true).norm() < 0.002 * true.norm()


def test_a_step_is_the_one_that_the_processor_takes(samples):
    """Siblings' errors are shared differently, so each run here has one sample that counts."""
    layers, few = random_layers(64, 2, 2, seed=1), samples[:64:8].copy()
    runs = few.repeat(8)
    runs["target"][np.arange(len(runs)) % 8 > 0] = -1
    ours, theirs = GpuModel(layers, DEVICE), NetworkModel(layers, threads=1)
    ours.learn(as_tensor(runs, DEVICE), pace := pace_of(1, 0.01, 0.02))
    theirs.loss(0, few.repeat(16), np.arange(0, 128, 16, dtype=np.int32), learn=True)
    theirs.step(0, pace)
    for found, true, before in zip(ours.layers(), theirs.layers(), layers, strict=True):
        assert np.linalg.norm(found - true) < 0.2 * np.linalg.norm(true - before)


def test_training_learns(teacher, samples):
    positions, most_loss = (640, 1) if DEVICE == "cpu" else (4_000_000, 0.01)
    data = GpuStream(FreshPositions(teacher, SCALE, threads=1), positions, samples[:0], DEVICE)
    model = GpuModel(random_layers(64, 2, 2, seed=1), DEVICE)
    reports = list(GpuTrainer(model, data, rate=0.008, seed=1).run(lambda done: None))
    assert reports[-1].positions == positions
    assert reports[-1].held_out_loss < min(reports[0].held_out_loss, most_loss)

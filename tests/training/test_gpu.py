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
from keelback.training.gpu import model as gpu_model
from keelback.training.gpu import replay
from keelback.training.gpu.first_layer import inputs_of
from keelback.training.gpu.launch import as_tensor
from keelback.training.gpu.model import GpuModel
from keelback.training.gpu.stream import GpuStream, Hall
from keelback.training.gpu.teacher import BatchTeacher
from keelback.training.gpu.trainer import GpuTrainer
from keelback.training.labelling.stream import FreshPositions
from keelback.training.labelling.teacher_file import load_teacher
from keelback.training.labelling.teacher_network import Scorer, teacher_score
from keelback.training.learning.adam import pace_of
from keelback.training.learning.layers import random_deep_layers, random_layers
from keelback.training.learning.network_model import NetworkModel

from support.boards import board_of_sample

SCALE = 220


@pytest.fixture(scope="module")
def teacher(teacher_file):
    return load_teacher(teacher_file)[0]


@pytest.fixture(scope="module")
def samples(teacher):
    """Half are from many parts of games, and so of many buckets. The rest are much alike."""
    made = FreshPositions(teacher, SCALE, threads=1).make("test", 64_000)
    step = 2000 if DEVICE == "cpu" else 20
    return np.concatenate([made[::step], made.reshape(-1, 8)[::step].ravel()], dtype=made.dtype)


def scores_on_processor(teacher, samples):
    scorer = Scorer()
    scorer.weights = teacher
    return [teacher_score(scorer, position_of(board_of_sample(each))) for each in samples]


def test_the_teacher_gives_the_same_scores(teacher, samples):
    found = BatchTeacher(teacher, DEVICE).scores(as_tensor(samples, DEVICE))
    assert found.tolist() == scores_on_processor(teacher, samples)


def test_a_wide_teacher_gives_the_same_scores(teacher, wide_teacher_file, samples):
    few = samples[: 8 if DEVICE == "cpu" else None]
    found = BatchTeacher(load_teacher(wide_teacher_file)[0], DEVICE).scores(as_tensor(few, DEVICE))
    assert found.tolist() == scores_on_processor(teacher, few)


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


def plain_outputs(samples, rows, weights):
    """In float64, a row at a time. Also returns the products, if the network is deep."""

    def quantised(exact, rounded):
        return exact + (rounded - exact).detach()

    kings, hidden = rows.amax(1, keepdim=True) // 768, weights["hidden"]
    sums = (hidden[kings, rows % 768] * (rows >= 0)[..., None]).sum(1) + hidden[kings[:, 0], 768]
    sums = quantised(sums, (255 * sums).round() / 255).view(len(samples), 2, -1)
    clipped = torch.nn.functional.hardtanh(sums, 0, 1)
    chosen = (samples["count"].astype(int) - 1) * len(weights["output"]) // 32
    own = {name: values[chosen] for name, values in weights.items() if name != "hidden"}
    if "first" not in own:
        return (clipped.square() * own["output"]).sum((1, 2)) + own["output_bias"], None
    low, high = clipped.chunk(2, dim=-1)
    products = quantised(low * high, (low * high * 255**2).round() // 512 / 128).flatten(1)
    first = quantised(own["first"], (64 * own["first"]).round() / 64)
    first = torch.einsum("si,sij->sj", products, first) + own["first_bias"]
    neurons = torch.cat([first.clamp(0, 1), first.clamp(-1, 1).square()], 1)
    second = (torch.einsum("si,sij->sj", neurons, own["second"]) + own["second_bias"]).clamp(0, 1)
    return (second * own["output"]).sum(1) + own["output_bias"] + first[:, 15], products


def shaken(layers):
    rng = np.random.default_rng(1)
    layers = type(layers)(*(each + rng.normal(0, 0.1, each.shape) for each in layers))
    return layers._replace(hidden=np.round(255 * layers.hidden) / 255)


@pytest.mark.parametrize("make", [random_layers, random_deep_layers])
@pytest.mark.parametrize("shape", [(64, 1, 1), (192, 16, 8)])
def test_outputs_and_gradients_are_those_of_autograd(samples, make, shape, monkeypatch):
    monkeypatch.setattr(gpu_model, "SPARSITY", sparsity := 0.01)  # large enough to be seen
    layers, on_device = shaken(make(*shape, seed=1)), as_tensor(samples, DEVICE)
    weights = {
        name: torch.tensor(each, requires_grad=True) for name, each in layers._asdict().items()
    }
    outputs, products = plain_outputs(samples, inputs_of(on_device, shape[1]).cpu().long(), weights)
    found, gradients = GpuModel(layers, DEVICE).gradients(on_device)
    assert (found.cpu() - outputs).norm() < 0.001 * outputs.norm()

    errors = (outputs.sigmoid() - torch.tensor(samples["target"].copy())).view(-1, 8)
    errors = errors * torch.tensor(1 - 2.0 * samples["side"]).view(-1, 8)
    shared = gpu_model.SHARED_ERROR
    loss = (1 + shared) * errors.square().sum() - shared * errors.sum(1).square().sum()
    if products is not None:
        loss = loss + sparsity * products.view(-1, 4).norm(dim=1).sum()
    loss.backward()
    # In half precision, a few of the small layers' neurons fall on the other side of a limit.
    tolerance = 0.002 if products is None else 0.03
    for name, true in weights.items():
        assert (gradients[name].cpu() - true.grad).norm() < tolerance * true.grad.norm(), name


def test_the_loss_is_that_of_the_processor(samples):
    layers, order = (
        shaken(random_layers(192, 8, 72, seed=1)),
        np.arange(len(samples), dtype=np.int32),
    )
    loss = NetworkModel(layers, threads=1).loss(0, samples, order, learn=False)
    found = GpuModel(layers, DEVICE).squared_errors(as_tensor(samples, DEVICE))
    assert float(found.sum()) == pytest.approx(loss, rel=1e-4)


@pytest.mark.skipif(DEVICE == "cpu", reason="only a GPU's launches are recorded")
def test_a_recorded_step_is_the_same_as_one_that_is_called(samples, monkeypatch):
    def trained():
        model = GpuModel(random_deep_layers(64, 2, 2, seed=1), DEVICE)
        for step, batch in enumerate(as_tensor(samples, DEVICE).chunk(10), 1):
            model.learn(batch, pace_of(step, 0.001 * step, 0.02))
        return model.layers()

    recorded = trained()
    monkeypatch.setattr(replay, "REHEARSALS", 10)
    for found, true in zip(recorded, trained(), strict=True):
        assert np.allclose(found, true, atol=1e-5)


@pytest.mark.parametrize("buckets", [(2, 2), (24, 8)])
def test_a_step_is_the_one_that_the_processor_takes(samples, buckets):
    """Siblings' errors are shared differently, so each run here has one sample that counts."""
    layers, few = random_layers(64, *buckets, seed=1), samples[:64:8].copy()
    runs = few.repeat(8)
    runs["target"][np.arange(len(runs)) % 8 > 0] = -1
    ours, theirs = GpuModel(layers, DEVICE), NetworkModel(layers, threads=1)
    ours.learn(as_tensor(runs, DEVICE), pace := pace_of(1, 0.01, 0.02))
    theirs.loss(0, few.repeat(16), np.arange(0, 128, 16, dtype=np.int32), learn=True)
    theirs.step(0, pace)
    for found, true, before in zip(ours.layers(), theirs.layers(), layers, strict=True):
        assert np.linalg.norm(found - true) < 0.2 * np.linalg.norm(true - before)


@pytest.mark.skipif(DEVICE == "cpu", reason="the interpreter is too slow to learn anything")
@pytest.mark.parametrize("make", [random_layers, random_deep_layers])
def test_training_learns(teacher, make):
    data = GpuStream(FreshPositions(teacher, SCALE, threads=1), 4_000_000, DEVICE)
    model = GpuModel(make(64, 2, 2, seed=1), DEVICE)
    reports = list(GpuTrainer(model, data, rate=0.008, seed=1).run(lambda done: None))
    assert reports[-1].positions == 4_000_000
    assert reports[-1].held_out_loss < min(reports[0].held_out_loss, 0.01)

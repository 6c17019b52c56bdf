"""Training deep networks on the processor, against their formulas written out in NumPy."""

import re

import numpy as np
import pytest

from keelback.engine.compiled.network import DeepNetwork, load_network, save_network
from keelback.engine.core.eval.architecture import SCORE_SCALE
from keelback.training.games.dataset import Window
from keelback.training.games.samples import RUN
from keelback.training.learning.adam import MEAN_DECAY, pace_of
from keelback.training.learning.checkpoint import restore_checkpoint, save_checkpoint
from keelback.training.learning.layers import (
    DEEP_ONES,
    SPARSITY,
    DeepLayers,
    grown,
    random_deep_layers,
)
from keelback.training.learning.network_model import STATE, NetworkModel
from keelback.training.learning.slopes import SHARED_ERROR
from keelback.training.learning.trainer import Trainer

from support.boards import (
    board_of_sample,
    plain_inputs,
    random_deep_network,
    random_network,
    searcher_with,
)
from support.commands import run_keelback

# Lone samples, and then three runs.
ORDER = np.r_[100:2400:40, 2 * RUN : 3 * RUN, 0 : 2 * RUN - 3].astype(np.int32)


@pytest.fixture(scope="module")
def samples(shard, data):
    return data.read(Window(shard.batches[:1])).copy()


@pytest.fixture(scope="module")
def layers():
    """They lie between the integers, and each layer has neurons on both sides of each limit."""
    whole, rng = grown(random_deep_network(192, 4, 16), 192, 16, 4, 1), np.random.default_rng(1)
    return DeepLayers(
        *(
            values + rng.uniform(-0.4, 0.4, values.shape) / DEEP_ONES[name]
            for name, values in whole._asdict().items()
        )
    )


class PlainPass:
    """One sample, there and back."""

    def __init__(self, layers, sample):
        board = board_of_sample(sample)
        bucket = (len(board.piece_map()) - 1) * len(layers.output) // 32
        self.bucket, self.own = bucket, DeepLayers(None, *(each[bucket] for each in layers[1:]))
        self.inputs = [
            plain_inputs(board, side, len(layers.hidden)) for side in (board.turn, not board.turn)
        ]
        sums = [np.round(layers.hidden[inputs] * 255).sum(axis=0) for inputs in self.inputs]
        self.neurons = np.clip(sums, 0, 255).reshape(2, 2, -1)  # [side][half]
        self.products = (self.neurons.prod(axis=1) // 512).ravel() / 128
        self.first_weights = np.round(self.own.first * 64) / 64
        self.first = self.products @ self.first_weights + self.own.first_bias
        self.both = np.r_[self.first.clip(0, 1), self.first.clip(-1, 1) ** 2]
        self.second = (self.both @ self.own.second + self.own.second_bias).clip(0, 1)
        self.output = self.second @ self.own.output + self.own.output_bias + self.first[15]

    def add_gradient(self, total, slope, sparsity):
        of_second = slope * self.own.output * ((self.second > 0) & (self.second < 1))
        plain, squared = np.split(self.own.second @ of_second, 2)
        of_first = plain * ((self.first > 0) & (self.first < 1))
        of_first += squared * 2 * self.first * (abs(self.first) < 1)
        of_first[15] += slope
        norms = np.linalg.norm(self.products.reshape(-1, 4), axis=1).repeat(4)
        of_products = self.first_weights @ of_first + sparsity * self.products / norms.clip(1e-9)
        of_sums = of_products.reshape(2, 1, -1) * self.neurons[:, ::-1] * 255 / (512 * 128)
        of_sums *= (self.neurons > 0) & (self.neurons < 255)
        for inputs, of_side in zip(self.inputs, of_sums, strict=True):
            total.hidden[inputs] += of_side.ravel()
        total.output[self.bucket] += slope * self.second
        total.output_bias[self.bucket] += slope
        total.first[self.bucket] += np.outer(self.products, of_first)
        total.first_bias[self.bucket] += of_first
        total.second[self.bucket] += np.outer(self.both, of_second)
        total.second_bias[self.bucket] += of_second


def sigmoid(outputs):
    return 1 / (1 + np.exp(-np.asarray(outputs)))


def plain_gradient(layers, samples, order, sparsity=SPARSITY):
    passes = [PlainPass(layers, sample) for sample in samples[order]]
    expected, signs = sigmoid([each.output for each in passes]), 1.0 - 2 * samples["side"][order]
    errors = signs * (expected - samples["target"][order])
    same_run = np.equal.outer(order // RUN, order // RUN) & np.not_equal.outer(order, order)
    slopes = 2 * (errors - SHARED_ERROR * same_run @ errors) * signs * expected * (1 - expected)
    total = DeepLayers(*map(np.zeros_like, layers))
    for each, slope in zip(passes, slopes, strict=True):
        each.add_gradient(total, slope, sparsity)
    return total


def trainers_gradient(layers, samples, order):
    """After one step, Adam's mean is a known share of it. The last king bucket's is their sum."""
    model = NetworkModel(layers, threads=2)
    model.loss(1, samples, order, learn=True)
    for thread in range(2):
        model.step(thread, pace_of(1, rate=0, weight_decay=0))
    hidden, *rest = (mean / (1 - MEAN_DECAY) for mean in model.layers("means"))
    return DeepLayers(hidden[:-1], *rest)


def test_the_loss_is_that_of_the_formulas(layers, samples):
    model = NetworkModel(layers, threads=1)
    for index in ORDER:
        error = sigmoid(PlainPass(layers, samples[index]).output) - samples["target"][index]
        loss = model.loss(0, samples, np.int32([index]), learn=False)
        assert loss**0.5 == pytest.approx(abs(error), abs=1e-5)


@pytest.mark.parametrize(("king_buckets", "buckets"), [(16, 4), (24, 8)])
def test_the_loss_is_that_of_the_engines_scores(samples, king_buckets, buckets):
    network = random_deep_network(192, buckets, king_buckets)
    model = NetworkModel(grown(network, 192, king_buckets, buckets, 1), 1)
    searcher = searcher_with(network)
    for index in ORDER:
        score = searcher.evaluate(board_of_sample(samples[index]))
        error = sigmoid(score / SCORE_SCALE) - samples["target"][index]
        loss = model.loss(0, samples, np.int32([index]), learn=False)
        assert loss**0.5 == pytest.approx(abs(error), abs=0.001)  # the score is a whole number


def test_the_gradient_is_that_of_the_formulas(layers, samples):
    found, wanted = (
        trainers_gradient(layers, samples, ORDER),
        plain_gradient(layers, samples, ORDER),
    )
    for name, ours, plain in zip(DeepLayers._fields, found, wanted, strict=True):
        tolerance = 0.01 if name == "hidden" else 1e-4  # the hidden one is in integers
        assert np.linalg.norm(ours - plain) < tolerance * np.linalg.norm(plain), name


def test_the_sparsity_term_outlives_rounding(samples):
    """One sample's pull on a neuron is far less than the least gradient that an integer holds."""
    layers, order = random_deep_layers(512, 1, 1, seed=1), np.arange(2000, dtype=np.int32)
    # With small errors, as late in training.
    samples, errors = samples[order], np.random.default_rng(1).normal(0, 0.03, len(order))
    samples["target"] = sigmoid([PlainPass(layers, each).output for each in samples]) + errors
    with_it, without = (
        plain_gradient(layers, samples, order, each).hidden for each in (SPARSITY, 0)
    )
    found, wanted = trainers_gradient(layers, samples, order).hidden - without, with_it - without
    assert (found * wanted).sum() / (wanted**2).sum() == pytest.approx(1, abs=0.2)


def test_a_gradient_too_large_for_its_integer_keeps_its_sign(samples):
    """One product is on, and every later weight is as large as it may be."""
    layers = DeepLayers(*map(np.zeros_like, random_deep_layers(64, 1, 1, seed=1)))
    layers.hidden[0, -1, [0, 32]] = 0.8
    layers.first[0, 0], layers.second[0, :16], layers.output[:] = 127 / 64, 4, 4
    layers.first_bias[:] = 0.1 - PlainPass(layers, samples[0]).first
    layers.second_bias[:] = 0.5 - 16 * 4 * 0.1
    layers.output_bias[:] = -32 * 4 * 0.5
    lost = samples[:1].copy()
    lost["target"] = 0
    found = trainers_gradient(layers, lost, np.int32([0])).hidden[0, -1, [0, 32]]
    assert (found > 1).all()


def test_no_rate_takes_a_weight_beyond_its_limit(layers, samples):
    model = NetworkModel(layers, threads=1)
    model.loss(0, samples, ORDER, learn=True)
    model.step(0, pace_of(1, rate=100, weight_decay=0))
    network = model.layers().quantised()
    assert {name: abs(values).max() for name, values in vars(network).items()} == network.limits


def test_training_resumes_exactly(data, tmp_path):
    def new_trainer():
        model = NetworkModel(random_deep_layers(128, 2, 2, seed=1), threads=2)
        return Trainer(model, data, epochs=3, rate=0.01, seed=1), model

    trainer, whole = new_trainer()
    reports = list(trainer.run(lambda _: None))
    assert reports[-1].held_out_loss < reports[0].held_out_loss

    trainer, model = new_trainer()
    next(trainer.run(lambda _: None))
    save_checkpoint(tmp_path / "checkpoint", trainer, model, {})
    trainer, resumed = new_trainer()
    restore_checkpoint(tmp_path / "checkpoint", trainer, resumed, {})
    assert list(trainer.run(lambda _: None)) == reports[1:]
    for name in STATE:
        assert all(map(np.array_equal, resumed.layers(name), whole.layers(name)))


def test_train_begins_a_deep_network_goes_on_with_it_and_grows_it(folder, data, tmp_path):
    def train(name, *words):
        done = run_keelback("train", folder, "--out", tmp_path / name, "--epochs", 1, *words)
        return float(re.search(r"held out (\S+)\n", done.stdout)[1])

    first = train("small", "--deep", "--width", 64, "--epochs", 2)
    assert first < data.held_out["target"].var() / 4
    more = ["--start-from", tmp_path / "small", "--rate", 0.002]
    assert train("large", *more, "--width", 128, "--king-buckets", 16) < first
    large = load_network(tmp_path / "large")
    assert isinstance(large, DeepNetwork)
    assert (large.width, large.king_buckets, large.output_buckets) == (128, 16, 8)
    assert large.first[:, 32:64].any()  # the new products have found work


def test_a_single_layer_is_not_made_deep(folder, tmp_path):
    save_network(random_network(64, 1), tmp_path / "single.nnue")
    words = ["--out", "deep.nnue", "--deep", "--start-from", "single.nnue"]
    done = run_keelback("train", folder, *words, cwd=tmp_path, status=1)
    assert "single.nnue has a single layer, and cannot be made deep" in done.stderr
    assert not (tmp_path / "deep.nnue").exists()

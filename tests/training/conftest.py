import pytest

from keelback.training.games.dataset import Dataset
from keelback.training.games.shards import read_shard

from support.commands import SELF_PLAY, run_keelback


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    run_keelback("datagen", folder, "--positions", 60_000, *SELF_PLAY)
    return folder


@pytest.fixture(scope="session")
def shard(folder):
    return read_shard(folder / "seed-1.shard")


@pytest.fixture(scope="session")
def data(shard):
    return Dataset([shard], None, result_weight=0)

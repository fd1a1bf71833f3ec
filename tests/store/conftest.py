import pytest

from gac.storage import Store
from tests.store import builders


@pytest.fixture
def store(tmp_path):
    # Glob characters, quotes and a hive-like part must mean nothing in a store's path.
    made = Store(tmp_path / "it's [a] *store*" / "source=01")
    made.commit()
    return made


@pytest.fixture
def recipes(store):
    made = builders.recipes_with()
    builders.adopt(store, made)
    return made


@pytest.fixture
def model(store, recipes):
    return builders.add_model(store, "m", recipes)

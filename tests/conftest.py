import os

import pytest

import gac  # noqa: F401  (switches telemetry off before any library is imported)


@pytest.fixture(autouse=True, scope="session")
def _no_outside_settings():
    """Keeps a developer's own store, cluster and Prefect server out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GAC_", "PREFECT_API_")):
                patch.delenv(name)
        yield

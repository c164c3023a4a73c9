import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of public test files, which are other people's and so not in the project."""
    if not os.environ.get("VUELTA_CORPUS"):
        pytest.skip("VUELTA_CORPUS does not name the folder of public test files")
    return Path(os.environ["VUELTA_CORPUS"])

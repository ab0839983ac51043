import pytest

import shaftwise


@pytest.fixture(scope="session")
def examine():
    """The diagnosis of one recording, without pictures."""
    return lambda recording, **options: shaftwise.diagnose(recording, curves=False, **options)[0]

import pytest


@pytest.fixture
def visit(tab):
    """Opens a report, and waits for its first plot."""

    def go(path):
        tab.goto(path.as_uri())
        tab.wait_for_selector(".main-svg")
        return tab

    return go

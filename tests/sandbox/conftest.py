import pytest

from grader.sandbox.runner import Runner
from tests.sandbox.programs import forced


@pytest.fixture(scope="session")
def default():
    with forced("") as runner:
        yield runner


@pytest.fixture(scope="session")
def portable():
    with Runner(portable=True) as runner:
        yield runner


@pytest.fixture(scope="session")
def brokered():
    with forced("no-landlock") as runner:
        yield runner


@pytest.fixture(params=["default", "portable"])
def runner(request):
    """Each runner in turn: they must give the same outcomes."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["default", "brokered"])
def confined(request):
    """With Landlock and without it."""
    runner = request.getfixturevalue(request.param)
    if runner.unprotected:
        pytest.skip(f"on this machine, {runner.unprotected[0]}")
    return runner

import pytest

from support.census import Census
from support.mpi import MPIS


@pytest.fixture
def census(tmp_path):
    return Census(tmp_path)


@pytest.fixture(params=MPIS)
def mpi(request):
    """Runs the test once for each MPI library."""
    return request.param

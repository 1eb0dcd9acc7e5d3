import pytest

from support import small_site
from support.census import Census
from support.reporting import synthetic_site


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The site whose answers were worked out on paper."""
    return small_site.load(Census(tmp_path_factory.mktemp("small")))


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    return synthetic_site(Census(tmp_path_factory.mktemp("synthetic")), runs=1000)

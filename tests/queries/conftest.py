import pytest

from support import small_site
from support.census import Census


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    """The small site, which tests only read."""
    return small_site.load(Census(tmp_path_factory.mktemp("site")))

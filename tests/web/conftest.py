import shutil

import pytest

from tests.web.browsing import chromium
from tests.web.sites import site_of, write_study


@pytest.fixture(scope="package")
def cohort(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("cohort"))


@pytest.fixture
def site(cohort, tmp_path):
    """A study that has not been run, in a folder of its own."""
    with site_of(shutil.copytree(cohort, tmp_path / "my {study} 研究")) as site:
        yield site


@pytest.fixture(scope="package")
def finished(cohort, tmp_path_factory):
    """A study that was run from the Run page, by a server that was stopped at once."""
    root = shutil.copytree(cohort, tmp_path_factory.mktemp("finished") / "study")
    with site_of(root) as site:
        site.post("run")
    with site_of(root) as site:
        assert "has finished" in site.finish("run")
        yield site


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser

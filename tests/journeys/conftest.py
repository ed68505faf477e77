import shutil

import pytest

from tests.journeys.studies import command, image_study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder with a study of images, and in "out" its results from the command line. Not to be changed."""
    folder = tmp_path_factory.mktemp("finished")
    command("run", image_study(folder), "--out", folder / "out", "--jobs", 2)
    return folder


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")

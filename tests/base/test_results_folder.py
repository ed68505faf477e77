import errno
import shutil
from pathlib import Path

import pytest

from radstudy.base.errors import InputError
from radstudy.base.results_folder import PRIVATE, replacing

FIRST = {"report.html": "one", "tables/a.csv": "one", "tables/stale.csv": "one"}
SECOND = {"report.html": "two", "tables/a.csv": "two", "models/new.json": "two"}


def write(folder, files):
    with replacing(folder, ["report.html"]) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and PRIVATE not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def folder(tmp_path):
    write(tmp_path / "out", FIRST)
    return tmp_path / "out"


def test_a_new_run_replaces_its_own_files_and_keeps_the_users(folder):
    (folder / "tables/mine.csv").write_text("mine")
    write(folder, SECOND)
    assert contents(folder) == {**SECOND, "tables/mine.csv": "mine"}


def test_a_full_disk_leaves_earlier_results_whole(folder):
    with pytest.raises(OSError, match="No space"), replacing(folder) as draft:
        (draft / "report.html").write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert contents(folder) == FIRST
    assert not draft.exists()


def test_an_edited_result_is_refused_before_the_work(folder):
    (folder / "report.html").write_text("my edits")
    with pytest.raises(InputError, match=r"'report\.html'.*edited"), replacing(folder, ["*.html"]):
        pytest.fail("the work began")
    assert contents(folder) == {**FIRST, "report.html": "my edits"}


def test_a_file_of_the_users_is_never_overwritten(folder):
    (folder / "models").mkdir()
    (folder / "models/new.json").write_text("mine")
    with pytest.raises(InputError, match=r"models/new\.json"):
        write(folder, SECOND)
    assert contents(folder) == {**FIRST, "models/new.json": "mine"}


def test_two_runs_cannot_share_a_folder(folder):
    with replacing(folder) as draft:
        (draft / "report.html").write_text("first come")
        with pytest.raises(InputError, match="Another run"):
            write(folder, SECOND)
    assert contents(folder) == {"report.html": "first come"}


@pytest.mark.parametrize("renames", range(8))
def test_a_stop_at_any_rename_is_undone(folder, tmp_path, monkeypatch, renames):
    """Ctrl-C is undone at once. The copy is the folder as a kill would leave it, which the next run mends."""
    rename, done, killed = Path.replace, [], tmp_path / "killed"

    def failing(source, target):
        done.append(source)
        if len(done) == renames + 1:
            shutil.copytree(folder, killed)
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        write(folder, SECOND)
    assert contents(folder) == FIRST
    assert len(set(contents(killed).values())) <= 1, "two runs' files are never mixed"
    with replacing(killed):
        assert contents(killed) == FIRST

import io
import json
import re
import shutil
import zipfile

import pytest

from radstudy.web.stages import Stages
from tests.waiting import has_ended, wait_until
from tests.web.browsing import child_for
from tests.web.sites import STUDY, errors_in, site_of


def start_long_run(site, until):
    """Its process and the workers', once its progress says this."""
    long = STUDY.replace('"none"', '"bootstrap"\nrepeats = 10000')
    (site.root / "study.toml").write_text(long, encoding="utf-8")
    site.post("run")
    process = child_for(site.root.resolve())
    job = site.form("run")["job"][0]
    wait_until(lambda: re.search(until, site.get("progress", params={"job": job}).text))
    assert list(site.root.glob("runs/*/.radstudy/new"))
    return [process, *process.children(recursive=True)]


@pytest.mark.slow
def test_a_restarted_server_cancels_a_run_and_leaves_nothing(site):
    processes = start_long_run(site, until=r"of 10000[\s\S]*About \d.* left in this step")
    assert "under way" in errors_in(site.post("check").text)["start"]
    with site_of(site.root) as restarted:
        assert "data-progress" in restarted.post("cancel", data={"job": "1", "kind": "run"}).text
        assert "was cancelled" in restarted.post("cancel", data=restarted.form("run")).text
    wait_until(lambda: all(map(has_ended, processes)))
    assert not list(site.root.glob("runs/*"))


def test_a_run_that_is_killed_shows_as_such(site):
    processes = start_long_run(site, until="Checking masks|Measuring|Fitting|Validating")
    again = site.post("run")  # from a second tab
    assert "data-progress" in again.text and not errors_in(again.text) and len(list(site.root.glob("runs/*"))) == 1
    processes[0].kill()
    wait_until(lambda: all(map(has_ended, processes)))
    with site_of(site.root) as restarted:
        page = restarted.get("run").text
    assert "ended unexpectedly" in page and "Run the study" in page
    assert not list(site.root.glob("runs/*"))


def test_a_power_cut_costs_no_page_and_none_of_the_users_files(site):
    orders = {"1": "", "2": json.dumps({"kind": "run", "study": "study.toml", "out": "runs/cut"})}
    for name, order in orders.items():
        (site.root / ".radstudy/web/jobs" / name).mkdir(parents=True)
        (site.root / ".radstudy/web/jobs" / name / "order.json").write_text(order, encoding="utf-8")
    (site.root / "runs/cut").mkdir(parents=True)
    (site.root / "runs/cut/notes.txt").touch()
    assert "ended unexpectedly" in site.get("run").text
    assert (site.root / "runs/cut/notes.txt").exists()


def test_runs_from_the_command_line_are_listed_too(finished):
    (ours,) = finished.root.glob("runs/*")
    theirs = shutil.copytree(ours, finished.root / "by hand")
    page = finished.get("run").text
    assert page.count("<td>From the command line") == 1 and f">runs/{ours.name}<" in page and ">by hand<" in page
    assert "by hand/models/combined.json" in finished.get("predict").text
    shutil.rmtree(theirs)


def test_a_run_is_out_of_date_once_a_setting_changes(finished):
    for text, stale in (
        (STUDY.replace("seed = 7", "seed = 8"), True),
        (STUDY + "# A remark.\n", False),
        (STUDY, False),
    ):
        (finished.root / "study.toml").write_text(text, encoding="utf-8")
        assert ("has changed since" in finished.get("run").text) == stale


def test_every_download_is_the_runs_own_file(finished):
    (run,) = finished.root.glob("runs/*")
    links = re.findall(r'href="[^"]*/(results/file[^"]+)" download>([^<]+)', finished.get("results").text)
    assert len(links) == 10
    for link, name in links:
        content = finished.get(link.replace("&amp;", "&")).content
        if name.endswith(".zip"):
            archive, files = zipfile.ZipFile(io.BytesIO(content)), (run / name.removesuffix(".zip")).iterdir()
            assert {each: archive.read(each) for each in archive.namelist()} == {
                path.relative_to(run).as_posix(): path.read_bytes() for path in files
            }
        else:
            assert content == (run / name).read_bytes()
    for place, name in ((f"runs/{run.name}", "../../patients.csv"), (".", "study.toml")):
        assert finished.get("results/file", params={"run": place, "name": name}).status_code == 404


def test_the_time_left_follows_the_pace_and_not_the_start(monkeypatch):
    stages = Stages()
    for now, report in {0: ("A", 0, 50), 30: ("A", 2, 50), 31: ("Compiling", 0, 0), 46: ("A", 10, 50)}.items():
        monkeypatch.setattr("radstudy.web.stages.time", lambda now=now: now)
        stages.hear(*report)
    stage = stages.heard[-1]
    assert stage.name == "A"
    assert [stage.seconds_left(now) for now in (46, 47, 500)] == pytest.approx([80, 79, 78])

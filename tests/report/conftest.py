import shutil

import pytest

from radstudy.base.workers import Workers
from radstudy.report.write import write_report
from tests.report.studies import analysed

_QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def analysis(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def written(analysis, tmp_path_factory):
    """The folder of that study's report."""
    folder = tmp_path_factory.mktemp("report")
    write_report(analysis.checked, analysis.trained, analysis.evaluation, folder, Workers(1))
    return folder


@pytest.fixture(scope="module")
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(chromium):
    """Opens a file. The test fails on any request for anything else, any console error and any dialog."""
    page, faults, opened = chromium.new_page(offline=True), [], set()
    page.on("request", lambda r: r.url in opened or r.url.startswith("data:") or faults.append(r.url))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    def open_file(path):
        opened.add(path.as_uri())
        page.goto(path.as_uri())
        return page

    yield open_file
    page.close()
    assert not faults

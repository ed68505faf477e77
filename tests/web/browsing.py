"""The real command in a process of its own, and real Chromium."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def child_for(folder):
    """The one process of ours that was started on this folder."""
    children = {child: child.as_dict(["cmdline"])["cmdline"] or () for child in psutil.Process().children()}
    (found,) = (child for child, arguments in children.items() if str(folder) in arguments)
    return found


@contextmanager
def serving(folder, *options, env=None):
    """Yields the address that `radstudy serve` prints."""
    command = [sys.executable, "-m", "radstudy", "serve", str(folder), *(options or ["--no-browser"])]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
        try:
            yield next(found[0] for line in process.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            process.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
            process.communicate(timeout=30)


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def tab(browser, address, width=1366):
    """A page that fails the test on a script error, on a breach of its policy, and on a request to anywhere else."""
    faults, origin = [], address.partition("/?")[0]
    with browser.new_context(viewport={"width": width, "height": 768}) as context:
        context.set_default_timeout(90_000)
        context.on("request", lambda r: r.url.startswith((f"{origin}/", "data:")) or faults.append(r.url))
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.goto(address)
        yield page
    assert not faults

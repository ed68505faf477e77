"""Serves the app on the loopback address, and opens the browser."""

import os
import socket
import threading
import webbrowser
from contextlib import suppress
from html import escape
from pathlib import Path

import uvicorn

from radstudy.base.errors import InputError
from radstudy.web.app import create_app
from radstudy.web.folder import Folder
from radstudy.web.guard import LOOPBACK, Guard


def serve(root: Path, port: int, browser: bool) -> None:
    """Run until Ctrl-C. Port 0 is any free one."""
    with listen(port) as listener:  # first, because a second start must not clear the uploads of the first
        is_new = not root.exists()
        folder = Folder.open(root)
        if is_new:
            print(f"There was no folder {folder.root}, so an empty one was made.")
        _serve(folder, listener, browser)


def _serve(folder: Folder, listener: socket.socket, browser: bool) -> None:
    os.environ.setdefault("MPLCONFIGDIR", str(folder.private("matplotlib")))  # its list of fonts
    app = create_app(folder)
    port = listener.getsockname()[1]
    opener = folder.private(f"open-{port}.html")
    guard = Guard(app, port, on_entry=lambda: opener.unlink(missing_ok=True))
    print(f"radstudy is working in {folder.root}. Open this address, and keep it to yourself:", flush=True)
    print(f"\n    {guard.address}\n\nPress Ctrl-C to stop.", flush=True)
    if browser:
        _open_browser(guard.address, opener)
    # With no access log, which would print the token.
    config = uvicorn.Config(
        guard, log_level="warning", access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=3
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
    opener.unlink(missing_ok=True)
    if job := app.state.jobs.running():
        print(f"The {job.order.kind} goes on in the background. To see or cancel it, run `radstudy serve` again.")


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Give another, or leave out --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    return listener


def _open_browser(address: str, opener: Path) -> None:
    """By way of a private file, because every user of the machine can read a browser's command line."""
    opener.unlink(missing_ok=True)
    with open(opener, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        link = escape(address)
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={link}"><a href="{link}">radstudy</a>')
    threading.Thread(target=webbrowser.open, args=(opener.as_uri(),), daemon=True).start()  # some browsers never return

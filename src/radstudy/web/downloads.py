"""Sends the files that checks and runs have written."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

from fastapi import HTTPException, Response
from fastapi.responses import FileResponse

# A page from the folder could have been written by anyone, so it gets no origin: it cannot act as the app.
_SANDBOX = (
    "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; frame-ancestors 'self'"
)


def send_file(path: Path, download: bool = False) -> Response:
    """A web page is shown, unless it is asked for as a download."""
    if not path.is_file():
        raise HTTPException(404, f"There is no file {path.name}.")
    headers = {"content-security-policy": _SANDBOX}
    if path.suffix == ".html" and not download:
        return FileResponse(path, headers=headers, media_type="text/html")
    return FileResponse(path, headers=headers, filename=path.name)


def send_zip(files: Iterable[Path], name: str) -> Response:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", strict_timestamps=False) as archive:
        for path in files:
            archive.write(path, f"{name}/{path.name}")
    headers = {"content-disposition": f'attachment; filename="{name}.zip"'}
    return Response(content.getvalue(), headers=headers, media_type="application/zip")

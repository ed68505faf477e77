from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

Port = Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=65535))]


def serve(folder: Path = Path(), /, *, port: Port = None, browser: bool = True) -> None:
    """Set up, check and run a study, and score new patients, in your web browser.

    Parameters
    ----------
    folder
        The folder with your spreadsheet and scans. Nothing outside it is read or written.
    port
        The port to listen on. By default, any free one.
    browser
        Whether to open the browser.
    """
    from radstudy.web import server

    server.serve(folder, port or 0, browser)

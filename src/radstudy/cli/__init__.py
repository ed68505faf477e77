"""The command line: a thin front on the Python interface."""

import io
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError

from radstudy import __version__
from radstudy.base.errors import InputError

app = App(
    name="radstudy",
    version=__version__,
    help="A radiomics study, from scans to a validated model.",
    suppress_keyboard_interrupt=False,
)
for order, command in enumerate(("demo", "init", "check", "extract", "run", "predict", "evaluate", "serve")):
    app.command(f"radstudy.cli.{command}:{command}", name=command, sort_key=order)


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit 0 on success, 1 for a problem in the user's data or settings, and 2 for a wrong call."""
    from radstudy.base.terminal import progress_bars

    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot take every header's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with progress_bars():
            status = app(arguments, exit_on_error=False, result_action="return_value")
    except CycloptsError:
        sys.exit(2)
    except InputError as error:
        sys.exit(f"radstudy: {error}")
    except OSError as error:
        advice = (
            "Check that the disk has room, that the folder may be written to, and that no program has the file open"
        )
        sys.exit(f"radstudy: {error}. {advice}. Earlier results are unchanged.")
    except KeyboardInterrupt:
        print("radstudy: stopped. Earlier results are unchanged.", file=sys.stderr)
        sys.exit(130)
    sys.exit(status or 0)

"""The command line: a thin front on the Python interface."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError

from radstudy import __version__
from radstudy.base.errors import InputError
from radstudy.cli.arguments import WrongCall

app = App(
    name="radstudy",
    version=__version__,
    help="A radiomics study, from scans to a validated model.",
    help_epilogue="A study is init, check and run, in that order. For a command's options: radstudy COMMAND --help",
    suppress_keyboard_interrupt=False,
)
for order, command in enumerate(("demo", "init", "check", "extract", "run", "predict", "evaluate", "serve")):
    app.command(getattr(import_module(f"radstudy.cli.{command}"), command), sort_key=order, help_epilogue="")


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit 0 on success, 1 for a problem in the user's data or settings, and 2 for a wrong call."""
    from radstudy.base.terminal import progress_bars

    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot take every header's letters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with progress_bars():
            status = app(arguments, exit_on_error=False, result_action="return_value")
    except CycloptsError:  # already shown
        sys.exit(2)
    except WrongCall as error:
        print(f"radstudy: {error}", file=sys.stderr)
        sys.exit(2)
    except InputError as error:
        sys.exit(f"radstudy: {error}")
    except BrokenPipeError:  # whatever read our output has seen enough
        sys.exit(1)
    except OSError as error:
        sys.exit(
            f"radstudy: {error}. Check that the disk has room, that the folder may be written to, "
            "and that no program has the file open. Earlier results are unchanged."
        )
    except KeyboardInterrupt:
        print("radstudy: stopped. Earlier results are unchanged.", file=sys.stderr)
        sys.exit(130)
    sys.exit(status or 0)

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from radstudy.cli.arguments import check_out


def extract(
    image: Path,
    mask: Path | None = None,
    /,
    *,
    out: Annotated[Path | None, Parameter(alias="-o")] = None,
    label: Annotated[list[str] | None, Parameter(alias="-l", negative=())] = None,
    series: str | None = None,
    volume: int | None = None,
    param: Annotated[Path | None, Parameter(alias="-p")] = None,
    setting: Annotated[list[str] | None, Parameter(alias="-s", negative=())] = None,
    standard: Literal["default", "pyradiomics", "ibsi"] | None = None,
    modality: Literal["ct", "mr", "pet", "other"] | None = None,
    format: Annotated[Literal["csv", "json", "txt"] | None, Parameter(alias="-f")] = None,
    jobs: Annotated[int | None, Parameter(alias="-j")] = None,
) -> int:
    """Compute the radiomic features of one region, or of every case in a batch file.

    Parameters
    ----------
    image
        An image, or a batch file (.csv) with the columns Image, Mask and optionally Label.
    mask
        The image's mask.
    out
        The file to write or replace. Without it, the features are printed.
    label
        The region's number or name, if the mask holds several. Repeat it to get a row for each.
    series
        The DICOM series' description, number or UID, if the folder holds several.
    volume
        Which volume of a 4D image, from 1.
    param
        A PyRadiomics parameter file (YAML or JSON). It selects the pyradiomics standard.
    setting
        NAME:VALUE, such as binWidth:10 or shrink_mm:2. Repeat it for several.
    standard
        Whose definitions to follow.
    modality
        Resample and bin as a study of this modality does, instead of as PyRadiomics does by default.
    format
        By default it follows the ending of --out, or else is csv; printed features are txt.
    jobs
        The most cores that a batch may use. By default, all.
    """
    from radstudy.api.extract import extract_cases, parameters_from
    from radstudy.imaging.batch import Choice
    from radstudy.imaging.parameter_text import parse_settings

    if out:
        check_out(out, [path for path in (image, mask, param) if path], "features.csv")
    parameters = parameters_from(param, parse_settings(setting or ()), standard, modality)
    _show_notes(parameters.notes)
    choices = [Choice(each, series, volume) for each in label] if label else [Choice(None, series, volume)]
    extracted = extract_cases(image, mask, choices, parameters, jobs)
    _show_notes(extracted.notes)
    if out:
        replacing = out.exists()
        extracted.write(out, format or {".json": "json", ".txt": "txt"}.get(out.suffix.lower(), "csv"))
        if replacing:
            _show_notes([f"{out} was replaced. To gather several cases in one file, list them in a batch file."])
    else:
        with tempfile.TemporaryDirectory() as folder:
            extracted.write(printed := Path(folder, "features"), format or "txt")
            sys.stdout.buffer.write(printed.read_bytes())
    if problems := extracted.problems:
        summary = f"{len(problems)} of {len(extracted.cases)} cases failed, and their rows have no features."
        print(*problems, f"radstudy: {summary}", sep="\n", file=sys.stderr)
    return 1 if problems else 0


def _show_notes(notes: Sequence[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)

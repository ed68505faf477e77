from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, ValidationError

from radstudy.base.errors import InputError

Pairs = Annotated[tuple[str, ...], Parameter(negative=(), show_default=False)]


def predict(
    model: Path,
    table: Path | None = None,
    /,
    *,
    out: Path | None = None,
    image: Pairs = (),
    mask: Pairs = (),
    set: Pairs = (),
    prevalence: float | None = None,
    folder: Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> None:
    """Score new patients: a table of them, or one from --image, --mask and --set.

    Parameters
    ----------
    model
        A file from a run's "models" folder.
    table
        The new patients. Their images follow the study's patterns, relative to this file.
    out
        The CSV file for a table's results. By default, they are printed.
    image
        One patient's image, as BLOCK=FILE. Repeat it for each of the study's images.
    mask
        One patient's mask, as BLOCK=FILE.
    set
        One patient's value, as COLUMN=VALUE. An empty value means unknown.
    prevalence
        The share of cases among patients like these, such as 0.15, to recalibrate the probability.
    folder
        What the image patterns are relative to, if not the table's folder.
    sheet
        The table's sheet, by name.
    encoding
        The table's text encoding, if it is misread.
    jobs
        How many cores to use. By default, all.
    """
    import radstudy
    from radstudy.base.files import atomically
    from radstudy.io.tables import write_csv

    if (image or mask or set) if table else out:
        raise ValidationError(exception_message="Give a table with --out, or one patient by --image, --mask and --set.")
    saved = radstudy.load_model(model)
    if table is None:
        print(saved.predict_one(_named(image), _named(mask), _named(set, last=True), prevalence=prevalence))
        return
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in (table, model)):
        raise InputError(f"--out would overwrite {out}, which is an input. Name another file.")
    results = saved.predict(table, prevalence=prevalence, jobs=jobs, folder=folder, sheet=sheet, encoding=encoding)
    if out is None:
        print(results.to_string(index=False))
        return
    with atomically(out) as draft:
        write_csv(results, draft)
    print(f"Wrote {len(results)} predictions to {out}; {(results['flags'] != '').sum()} have a flag.")


def _named(pairs: tuple[str, ...], last: bool = False) -> dict[str, str]:
    """A header may hold "=", and so may a path, so each is split at its own end."""
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise ValidationError(exception_message=f"'{wrong[0]}' has no name. Write NAME=VALUE, as in ct=scan.nii.gz.")
    parts = (pair.rpartition("=") if last else pair.partition("=") for pair in pairs)
    return {name.strip(): value for name, _, value in parts}

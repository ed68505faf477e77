import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from radstudy.base.errors import listing
from radstudy.cli.arguments import WrongCall, check_out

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
        The model file, such as results/models/combined.json.
    table
        The new patients. Their images follow the study's patterns, relative to this file.
    out
        The CSV file for a table's results. By default, they are printed.
    image
        One patient's image file or DICOM folder. If the model has several, give each as NAME=FILE, with the name of
        its block in the study file.
    mask
        One patient's outline, in the same way.
    set
        One patient's value, in quotes: "Age (y)=61". Repeat it for each column. An empty value means unknown.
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
    from radstudy.io.formats import SUFFIXES
    from radstudy.io.tables import write_csv

    if (image or mask or set) if table else out:
        raise WrongCall("Give a table with --out, or one patient by --image, --mask and --set.")
    saved = radstudy.load_model(model)
    if table is None:
        blocks = list(saved.file.sources.images)
        print(saved.predict_one(_files(image, blocks), _files(mask, blocks), _values(set), prevalence=prevalence))
        return
    if table.is_dir() or table.name.lower().endswith((*SUFFIXES, ".dcm", ".zip")):
        raise WrongCall(f"{table} is not a table of patients. Give one patient's files with --image and --mask.")
    if out:
        check_out(out, (table, model), "predictions.csv")
    results = saved.predict(table, prevalence=prevalence, jobs=jobs, folder=folder, sheet=sheet, encoding=encoding)
    flagged = results[results["flags"] != ""]
    if out is None:
        print(results.drop(columns="flags").to_string(index=False, float_format="{:.4f}".format))
        for patient, flags in zip(flagged["id"], flagged["flags"], strict=True):
            print(f"Flag for patient {patient}: {flags}")
        return
    with atomically(out) as draft:
        write_csv(results, draft)
    print(f"Wrote {len(results)} predictions to {out}; {len(flagged)} have a flag.")


def _files(given: Sequence[str], blocks: Sequence[str]) -> dict[str, str]:
    """By block. A lone file needs no name if the model has one block."""
    if len(given) == len(blocks) == 1 and ("=" not in given[0] or os.path.exists(given[0])):  # noqa: PTH110
        return {blocks[0]: given[0]}
    if wrong := [pair for pair in given if "=" not in pair]:
        names = f"The model's are {listing(blocks)}." if blocks else "This model uses no image."
        raise WrongCall(f"'{wrong[0]}' does not say which image it is. Write NAME=FILE. {names}")
    spelt = {block.casefold(): block for block in blocks}
    parts = ((name.strip(), path) for name, _, path in (pair.partition("=") for pair in given))
    return {name if name in blocks else spelt.get(name.casefold(), name): path for name, path in parts}


def _values(pairs: Sequence[str]) -> dict[str, str]:
    """A header may hold "=", so each is split at its last."""
    if wrong := [pair for pair in pairs if "=" not in pair]:
        raise WrongCall(f"--set '{wrong[0]}' has no '='. Write the column and its value in quotes: --set \"Age=61\".")
    return {name.strip(): value for name, _, value in (pair.rpartition("=") for pair in pairs)}

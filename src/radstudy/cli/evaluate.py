from pathlib import Path


def evaluate(
    model: Path,
    table: Path,
    /,
    *,
    out: Path,
    folder: Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    jobs: int | None = None,
) -> None:
    """Test a saved model on a new cohort with known outcomes, without refitting it.

    Parameters
    ----------
    model
        The model file, such as results/models/combined.json.
    table
        The new patients, with the outcome. Their images follow the study's patterns, relative to this file.
    out
        A new folder for the report, not that of the study's own results.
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

    print(radstudy.evaluate(model, table, out, jobs=jobs, folder=folder, sheet=sheet, encoding=encoding))

from pathlib import Path


def init(
    table: Path,
    /,
    *,
    recipe: str = "default",
    out: Path | None = None,
    sheet: str | None = None,
    outcome: str | None = None,
    positive: str | None = None,
) -> None:
    """Look at a table and the folders beside it, and write a commented study file.

    Parameters
    ----------
    table
        The patients' table: xlsx, xls, ods, CSV or SPSS.
    recipe
        The recipe to name in the study file.
    out
        The file to write. By default, study.toml beside the table.
    sheet
        The workbook's sheet. By default, the first.
    outcome
        The outcome's column. By default it is guessed.
    positive
        The outcome's value that marks a case. It is never guessed.
    """
    from radstudy.api.init import init as write_study

    path = write_study(table, out, recipe=recipe, sheet=sheet, outcome=outcome, positive=positive)
    edit = "" if positive else " and fill in 'positive', the value that marks a case"
    print(f'Wrote {path}. Read its guesses{edit}. Then: radstudy check "{path}"')

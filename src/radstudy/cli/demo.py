from pathlib import Path


def demo(*, recipe: str = "aldosteronism", out: Path = Path("radstudy-demo"), jobs: int | None = None) -> None:
    """Write a synthetic cohort with its study file, and run it.

    Parameters
    ----------
    recipe
        aldosteronism, adenoma, bone-density, pituitary, renal or default.
    out
        The folder for the results. The cohort goes in its subfolder "cohort".
    jobs
        How many cores to use. By default, all.
    """
    import radstudy

    print(radstudy.demo(recipe, out, jobs=jobs))

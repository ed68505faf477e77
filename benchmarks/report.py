"""Times the writing of a demo's whole report, and gives its size.

python benchmarks/report.py [RECIPE] [--jobs N] [--images docs/images]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

from radstudy.api.analysis import analyse
from radstudy.base.workers import Workers
from radstudy.report.write import write_report
from radstudy.study.file import load_study
from radstudy.synthetic.write import write_cohort


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", nargs="?", default="aldosteronism")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--images", type=Path, help="copy the nomogram and the ROC curves to this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        with Workers(options.jobs) as workers:
            found = analyse(load_study(write_cohort(options.recipe, Path(scratch) / "cohort", workers)), workers)
        out, start = Path(scratch) / "out", time.perf_counter()
        with Workers(options.jobs) as workers:  # new ones, so that their start counts
            write_report(found.checked, found.trained, found.evaluation, out, workers, left_out=found.left_out)
        seconds = time.perf_counter() - start
        figures, tables = (len(list(out.glob(pattern))) for pattern in ("figures/*.png", "tables/*.csv"))
        print(f"{options.recipe}: {figures} figures and {tables} tables in {seconds:.1f} s with {options.jobs} jobs")
        for name in ("report.html", "report.docx", "review.html", "calculator.html"):
            print(f"{name}: {(out / name).stat().st_size / 1e6:.2f} MB")
        if options.images:
            for name in ("nomogram.png", "roc.png"):
                shutil.copy(out / "figures" / name, options.images / name)


if __name__ == "__main__":
    main()

"""Every recipe on its synthetic demo and on real data, and the package as users install it."""

import os
import shutil
import subprocess
import sys
import venv

import pandas as pd
import pytest

import radstudy
from radstudy.api.results import OUTPUTS
from radstudy.study.file import recipe_names
from tests.journeys.studies import analysed, command, files_in

pytestmark = pytest.mark.slow

LIDC = """
[patients]
table = "patients.csv"
id = "patient_id"
outcome = "malignant"
positive = 1
clinical = ["subtlety", "margin", "lobulation", "spiculation", "contrast"]
batch = "slices"
[images.ct]
modality = "ct"
image = "{patient_id}/ct.nii.gz"
mask = "{patient_id}/mask.nii.gz"
repeats = { reader1 = "{patient_id}/reader1.nii.gz" }
[holdout.test]
fraction = 0.3
"""
PAPERS = [name for name in recipe_names() if name != "default"]


def assert_predict_repeats_the_run(out, table, model="combined"):
    command(
        "predict",
        out / f"models/{model}.json",
        table,
        "--out",
        out / "again.csv",
        env=os.environ | {"RADSTUDY_CACHE": str(out / "cache")},
    )
    run = pd.read_csv(out / "predictions.csv").query(f"model == '{model}' and cohort != 'resampled'").set_index("id")
    again = pd.read_csv(out / "again.csv")
    assert again["probability"].tolist() == run["probability"][again["id"]].tolist()


@pytest.mark.parametrize("recipe", PAPERS)
def test_a_demo_finds_its_modest_signal(tmp_path, recipe):
    results = radstudy.demo(recipe, tmp_path)
    assert set(OUTPUTS) <= files_in(tmp_path).keys()
    for model in ("radiomic", "clinical", "combined"):
        assert 0.55 < results.evaluation.results[model, "resampled"].auc.value < 0.97
    assert "synthetic" in results.report.read_text(encoding="utf-8")
    assert_predict_repeats_the_run(tmp_path, tmp_path / "cohort/patients.csv")


@pytest.fixture(scope="module")
def lidc(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("lidc")
    shutil.copytree(data / "cohorts/lidc_nodules", folder / "cohort", copy_function=shutil.copyfile)
    (folder / "cohort").chmod(0o755)
    return folder / "cohort"


def test_real_nodules_from_scans_to_predictions(lidc, tmp_path):
    (lidc / "study.toml").write_text(LIDC)
    results = radstudy.run(lidc / "study.toml", tmp_path)
    assert results.evaluation.results["radiomic", "test"].auc.value >= 0.88
    assert_predict_repeats_the_run(tmp_path, lidc / "patients.csv")


@pytest.mark.parametrize("recipe", PAPERS)
def test_every_recipe_runs_on_real_nodules(lidc, recipe):
    few = "[models.radiomic]\noptions.stability.iterations = 50" * (recipe == "aldosteronism")
    (lidc / f"{recipe}.toml").write_text(f'recipe = "{recipe}"\nvalidation.method = "none"\n{LIDC}{few}')
    assert analysed(lidc / f"{recipe}.toml", jobs=2).evaluation.results["radiomic", "test"].auc.value > 0.8


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed_outside_the_checkout(tmp_path, pytestconfig, source):
    """The wheel runs the plain demo. The git URL runs a quicker one, as only the way of installing differs."""
    root = pytestconfig.rootpath
    if source == "wheel":
        subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, root], check=True)
        requirement, options = next(tmp_path.glob("*.whl")), []
    elif (root / ".git").exists():
        requirement, options = f"git+{root.as_uri()}", ["--recipe", "default"]
    else:
        pytest.skip("needs a git clone")
    venv.create(tmp_path / "env", with_pip=True)
    scripts = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([scripts / "python", "-m", "pip", "install", "--quiet", requirement], check=True)
    subprocess.run([scripts / "radstudy", "demo", *options], cwd=tmp_path, check=True)
    assert set(OUTPUTS) <= files_in(tmp_path / "radstudy-demo").keys()
    shutil.rmtree(tmp_path / "env")

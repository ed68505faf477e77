import ast
import csv
import json
from pathlib import Path

import pytest
import SimpleITK as sitk

from benchmarks import ibsi
from radstudy import extract
from tests.imaging.lesions import itk_pair

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

MESH = ("MeshVolume", "SurfaceArea", "SurfaceVolumeRatio", "Sphericity")
CASES = json.loads((Path(__file__).parents[1] / "references/extraction.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", CASES)
def test_parameter_files_give_pyradiomics_columns_and_values(name):
    case = CASES[name]
    features = extract(*itk_pair(**case["scan"]), param=case["parameters"])
    assert list(features) == list(case["features"])
    assert features == pytest.approx(case["features"], rel=1e-6)


def test_no_options_gives_pyradiomics_107_features():
    features, expected = extract(*itk_pair()), CASES["defaults"]["features"]
    assert list(features) == list(expected)
    assert len(features) == 107
    for name, value in features.items():
        assert value == pytest.approx(expected[name], rel=0.05 if name.endswith(MESH) else 1e-6), name


@pytest.mark.parametrize("configuration", ibsi.CONFIGURATIONS)
def test_ibsi_reference_values(data, configuration):
    compared, misses = ibsi.check(data / "reference", configuration)
    assert compared > 140
    assert not misses


@pytest.mark.parametrize("family", ["firstorder", "glcm", "gldm", "glrlm", "glszm", "ngtdm", "shape"])
def test_pyradiomics_own_baselines(data, family):
    folder = data / "reference/pyradiomics_baseline"
    for baseline in baselines(folder, family):
        expected = values_of(baseline)
        parameters = {
            "setting": ast.literal_eval(baseline["diagnostics_Configuration_Settings"]) | {"additionalInfo": False},
            "featureClass": {family: [name.split("_")[2] for name in expected]},
        }
        case = baseline["diagnostics_Configuration_TestCase"]
        features = extract(folder / f"{case}_image.nrrd", folder / f"{case}_label.nrrd", param=parameters)
        for name, value in expected.items():
            # PyRadiomics 3.0.1 itself misses its baseline's mesh features by up to 0.3%.
            tolerance = 5e-3 if name.endswith(MESH) else 1e-6
            assert features[name] == pytest.approx(value, rel=tolerance), (baseline["featureName"], name)


def test_pyradiomics_own_2d_shape_baselines(data):
    folder = data / "reference/pyradiomics_baseline"
    for baseline in baselines(folder, "shape2D"):
        case = baseline["diagnostics_Configuration_TestCase"].removesuffix("_2D")
        z = ast.literal_eval(baseline["diagnostics_Mask-corrected_BoundingBox"])[2]
        image, mask = (sitk.ReadImage(folder / f"{case}_{kind}.nrrd") for kind in ("image", "label"))
        parameters = {"setting": {"force2D": True, "correctMask": True}, "featureClass": {"shape2D": []}}
        assert extract(image, mask[:, :, z : z + 1], param=parameters) == pytest.approx(values_of(baseline), rel=1e-6)


def baselines(folder, family):
    with (folder / f"baseline/baseline_{family}.csv").open(encoding="utf-8") as file:
        names, *columns = zip(*csv.reader(file), strict=True)
    found = [dict(zip(names, column, strict=True)) for column in columns if not column[0].startswith("lung")]
    assert len(found) >= 3
    return found


def values_of(baseline):
    return {name: float(value) for name, value in baseline.items() if name.startswith("original_")}

"""The feature families against PyRadiomics 3.0.1 and the IBSI digital phantom."""

import csv
import json
from pathlib import Path

import nibabel
import numpy as np
import pytest

from radstudy.imaging.families import (
    NAMES,
    OPTIONAL_NAMES,
    Bins,
    Region,
    TextureOptions,
    intensity_features,
    shape2d_features,
    shape_features,
)
from tests.references.make_families import CASES, SPACING, synthetic_case

REFERENCE = json.loads((Path(__file__).parents[1] / "references/families.json").read_text(encoding="utf-8"))
EVERY_NAME = {family: NAMES[family] + OPTIONAL_NAMES[family] for family in NAMES}


def as_pyradiomics(values, inside, settings):
    flat_axis = settings.get("force2Ddimension", 0) if settings.get("force2D") else None
    texture = TextureOptions(
        flat_axis=flat_axis,
        distances=tuple(settings.get("distances", [1])),
        symmetric=settings.get("symmetricalGLCM", True),
        dependence_tolerance=settings.get("gldm_a", 0),
        weighting=settings.get("weightingNorm"),
    )
    bins = Bins(settings.get("binWidth", 25), settings.get("binCount"), rule="pyradiomics")
    features = shape_features(inside, SPACING, EVERY_NAME["shape"], watertight=False)
    if flat_axis is not None and inside.shape[flat_axis] == 1:
        features |= shape2d_features(inside, SPACING, flat_axis, EVERY_NAME["shape2D"])
    region, shift = Region(inside, SPACING, texture), settings.get("voxelArrayShift", 0)
    return features | intensity_features(values, region, EVERY_NAME, bins, shift=shift).features


@pytest.mark.parametrize("case", CASES)
def test_features_equal_pyradiomics(case):
    expected = {name: v for name, v in zip(REFERENCE["columns"], REFERENCE[case], strict=True) if v is not None}
    found = as_pyradiomics(*synthetic_case(case))
    assert len(expected) >= 107
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-8, abs=1e-12)


def test_the_default_names_are_in_pyradiomics_order():
    columns = [f"{family}_{name}" for family, names in NAMES.items() if family != "shape2D" for name in names]
    assert columns == REFERENCE["columns"][:107]


def test_the_optional_texture_features_repeat_others():
    found = as_pyradiomics(*synthetic_case("integer"))
    twins = {
        "glcm_Dissimilarity": "glcm_DifferenceAverage",
        "glcm_Homogeneity1": "glcm_Id",
        "glcm_Homogeneity2": "glcm_Idm",
        "glcm_SumVariance": "glcm_ClusterTendency",
        "gldm_GrayLevelNonUniformityNormalized": "firstorder_Uniformity",
    }
    assert [found[name] for name in twins] == pytest.approx([found[name] for name in twins.values()])
    assert found["gldm_DependencePercentage"] == 1


IBSI_SHAPE = {
    "morph_volume": "MeshVolume",
    "morph_vol_approx": "VoxelVolume",
    "morph_area_mesh": "SurfaceArea",
    "morph_sphericity": "Sphericity",
    "morph_diam": "Maximum3DDiameter",
    "morph_pca_maj_axis": "MajorAxisLength",
    "morph_pca_min_axis": "MinorAxisLength",
    "morph_pca_least_axis": "LeastAxisLength",
}


def test_the_watertight_mesh_meets_the_ibsi_digital_phantom(data):
    mask = nibabel.load(data / "reference/ibsi1_digital_phantom/nifti/mask/mask.nii.gz")
    found = shape_features(np.asarray(mask.dataobj).T > 0, (2, 2, 2), sample_covariance=True)
    table = data / "reference/ibsi1_reference_values/ibsi_1_reference_values_digital_phantom.csv"
    rows = {row["tag"]: row for row in csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())}
    for tag, name in IBSI_SHAPE.items():
        expected = pytest.approx(float(rows[tag]["reference value"]), abs=float(rows[tag]["tolerance"]))
        assert found[f"shape_{name}"] == expected, name


def test_the_manual_lists_every_feature():
    manual = (Path(__file__).parents[2] / "docs/feature-list.md").read_text(encoding="utf-8")
    assert [name for names in EVERY_NAME.values() for name in names if f"`{name}`" not in manual] == []

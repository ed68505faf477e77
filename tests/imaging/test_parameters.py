"""PyRadiomics' parameter files and settings, as users write them."""

import pytest
import SimpleITK as sitk

from radstudy import InputError
from radstudy.imaging.itk import INTERPOLATORS
from radstudy.imaging.parameter_text import parse_settings
from radstudy.imaging.parameters import read_parameter_file, read_parameters
from radstudy.imaging.settings import FeatureSettings

TYPICAL = """# 参数
imageType:
  Original: {}
  LoG:
    sigma: [1.0, 3.0]  # mm
  Wavelet:
featureClass:
  shape:
  shape:
  firstorder: []
  glcm:  # two of them
    - 'Contrast'
    - Idm
setting:
  normalize: true
  normalizeScale: 100
  interpolator: 'sitkBSpline'
  resampledPixelSpacing: [2, 2, 0]
  padDistance: 10
  preCrop: True
  weightingNorm:
  correctMask: true
  geometryTolerance: 1e-4
  binWidth: 5
  voxelArrayShift: 300
  label: 1
"""


def written(tmp_path, text, name="p.yaml"):
    (path := tmp_path / name).write_text(text, encoding="utf-8", newline="\r\n")
    return path


def test_a_typical_file_saved_on_windows(tmp_path):
    parameters = read_parameters(written(tmp_path, TYPICAL), {})
    assert (parameters.label, parameters.notes) == (1, ())
    assert parameters.settings == FeatureSettings(
        standard="pyradiomics",
        filters=["original", "log", "wavelet"],
        log_sigmas=[1.0, 3.0],
        families=["shape", "firstorder", "glcm_Contrast", "glcm_Idm"],
        normalise=True,
        spacing=[2, 2, 0],
        pad=10,
        pre_crop=True,
        bin_width=5,
        intensity_shift=300,
    )


@pytest.mark.parametrize("text", ["imageType: {}\nfeatureClass: {}", "imageType:\nsetting: {label: None}"])
def test_an_empty_section_means_the_defaults(tmp_path, text):
    assert read_parameter_file(written(tmp_path, text)) == read_parameters({}, {}).settings


def test_a_typed_setting_wins_over_the_image_types_and_the_modality(tmp_path):
    typed = parse_settings(["sigma:4,5", "resampledPixelSpacing:None"])
    assert read_parameters(written(tmp_path, TYPICAL), typed).settings.log_sigmas == (4, 5)
    assert read_parameters(None, typed, "ct").settings.spacing == (0, 0, 0)


@pytest.mark.parametrize("name", INTERPOLATORS)
def test_simpleitks_constants_name_the_interpolators(name):
    assert read_parameters(None, {"interpolator": getattr(sitk, INTERPOLATORS[name])}).settings.interpolation == name


def test_a_repeated_setting_is_refused_but_an_anchor_may_be_overridden(tmp_path):
    with pytest.raises(InputError, match="'binWidth' is given twice"):
        read_parameter_file(written(tmp_path, '{"setting": {"binWidth": 5, "binWidth": 7}}', "p.json"))
    with pytest.raises(InputError, match="'binWidth' is given twice"):
        parse_settings(["binWidth:5", "binWidth:7"])
    text = "imageType:\n  Original: &a {binWidth: 5}\n  Square: {<<: *a, binWidth: 7}"
    assert read_parameter_file(written(tmp_path, text)).filter_bin_widths == {"original": 5, "square": 7}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: {binwidth: 5}", "setting 'binwidth' is not supported. Did you mean 'binWidth'"),
        ("setting: {gradientUseSpacing: false}", "'gradientUseSpacing' is only supported as True"),
        ("setting: {interpolator: sitkLabelGaussian}", "interpolator 'sitkLabelGaussian' is not supported"),
        ("setting: {binWidth: -1}", "binWidth"),
        ("setting: {label: 2}", "sets label to 2"),
        ("imageType: {LBP3D: {}}", "image type 'LBP3D' is not supported"),
        ("imageType: {LoG: {}}", "LoG needs its widths"),
        ("imageType: {Wavelet: {force2D: true}}", "Wavelet setting 'force2D' is not supported"),
        ("imageType: {Wavelet: {wavelet: coif99}}", "'coif99' is not a wavelet"),
        ("featureClass: {glcm: [Contrat]}", "Did you mean 'Contrast'"),
        ("featureClass: {firstOrder: }", "Did you mean 'firstorder'"),
        ("voxelSetting: {kernelRadius: 2}", "section 'voxelSetting' is not supported"),
        ("setting: {resegmentRange: [1, 2, 3]}", "resegmentRange"),
        ("setting: {binWidth: 5}\nsetting: {label: 1}", "'setting' is given twice"),
        ("setting: [1", "not valid YAML"),
        ("just words", "must hold names with their values"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, text, message):
    with pytest.raises(InputError, match=f"p.yaml.*{message}"):
        read_parameter_file(written(tmp_path, text))


def test_json_and_yaml_files_agree(tmp_path):
    (tmp_path / "p.json").write_text('{"setting": {"binWidth": 1e-3, "resampledPixelSpacing": null}}', encoding="utf-8")
    (tmp_path / "p.yaml").write_text("setting:\n  binWidth: 1e-3\n  resampledPixelSpacing:\n", encoding="utf-16")
    chosen = read_parameter_file(tmp_path / "p.json")
    assert chosen == read_parameter_file(tmp_path / "p.yaml")
    assert (chosen.standard, chosen.bin_width) == ("pyradiomics", 0.001)

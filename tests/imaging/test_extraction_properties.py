import tomllib
import tracemalloc
from importlib import resources

import numpy as np
import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from radstudy import InputError
from radstudy.imaging.columns import feature_names
from radstudy.imaging.extraction import extract_region
from radstudy.imaging.settings import MODALITY_DEFAULTS, FeatureSettings, settings_for
from radstudy.io.masks import from_memory
from radstudy.study.file import recipe_names
from tests.imaging.lesions import lesion
from tests.imaging.measuring import EVERY_FILTER, measure

FILTERED = {"filters": EVERY_FILTER, "log_sigmas": [1.5]}
few = settings(max_examples=6)
seeds = st.integers(0, 1000)


@few
@given(seeds, st.sampled_from([0, 1, 1.7]), st.sampled_from([{}, {"bin_count": 16}, {"keep_sd": 2, "normalise": True}]))
def test_the_storage_type_changes_nothing(seed, spacing, options):
    values, inside = lesion(dtype="uint8", seed=seed)
    first, *others = (
        measure(values.astype(dtype), inside, spacing=spacing, **FILTERED, **options).features
        for dtype in ("uint8", "int16", "float32", "float64")
    )
    assert all(other == first for other in others)


@few
@given(seeds, st.sampled_from([0, 1]))
def test_distant_voxels_change_nothing(seed, spacing):
    values, inside = lesion((14, 30, 80), seed=seed, centre=(6, 15, 9))
    changed = values.copy()
    changed[..., 62:] = 3071
    before, after = (measure(each, inside, spacing=spacing, **FILTERED).features for each in (values, changed))
    assert before == after


def test_a_bound_keeps_the_same_voxels_in_any_storage_type():
    values, inside = lesion()
    tenths = (values // 20 / 10).astype(np.float32)
    single, double = (measure(tenths.astype(dtype), inside, keep_range=[-0.2, 0.3]) for dtype in ("f4", "f8"))
    assert single.voxels == double.voxels


@pytest.mark.parametrize("options", [{"spacing": 1, "interpolation": "linear"}, {"denoise_mm": 0.3}, {}])
def test_a_no_data_value_that_no_step_reads_changes_nothing(options):
    values, inside = lesion((20, 44, 44), (7, 16, 16), dtype="float32")
    changed = values.copy()
    changed[3, 6, 6] = np.finfo(np.float32).min  # in a corner of the region's box
    filters = {"filters": ["original", "wavelet", "log"], "wavelet": "haar", "log_sigmas": 0.5}
    before, after = (measure(each, inside, **options, **filters).features for each in (values, changed))
    assert before == after


@few
@given(seeds, st.tuples(*[st.integers(0, 7)] * 3))
def test_moving_the_region_changes_nothing(seed, shift):
    values, inside = lesion((18, 44, 44), seed=seed)
    moved = (np.pad(array, [(before, 3) for before in shift]) for array in (values, inside))
    assert measure(*moved, **FILTERED).features == measure(values, inside, **FILTERED).features


def test_the_pyradiomics_standard_keeps_the_faults_that_the_default_mends():
    values, inside = lesion((14, 30, 80), centre=(6, 15, 9))
    changed = values.copy()
    changed[0, 0, -1] = 3071
    faulty = {"standard": "pyradiomics", "filters": "square"}
    assert measure(values, inside, **faulty).features != measure(changed, inside, **faulty).features
    faulty = {"standard": "pyradiomics", "spacing": 1}
    assert measure(values, inside, **faulty).features != measure(values * 1.0, inside, **faulty).features


@pytest.mark.parametrize("bins", [{"bin_width": 25}, {"bin_count": 32}])
def test_a_flat_image_stays_flat_through_every_step(bins):
    values, inside = lesion()
    features = measure(np.full_like(values, 100), inside, spacing=1, denoise_mm=1, **FILTERED, **bins).features
    assert {value for name, value in features.items() if name.endswith("firstorder_Uniformity")} == {1}


def test_a_region_of_zeros_has_finite_features():
    values, inside = lesion()
    assert np.isfinite(list(measure(values * 0, inside, **FILTERED).features.values())).all()


@pytest.mark.parametrize("standard", ["default", "pyradiomics"])
def test_only_gives_the_same_values(standard):
    options = {"standard": standard, "spacing": 1, "wavelet_levels": 2, "glcm_by_direction": [2], **FILTERED}
    options["glrlm_by_direction"] = True
    values, inside = lesion()
    everything = measure(values, inside, **options).features
    names = list(everything)
    assert any("offset2" in name for name in names)
    for only in (
        names[:1],
        names[7::997],
        names[-1:],
        ["wavelet2-HLH_glcm_MCC_offset2_SD", "square_glrlm_RunEntropy_SD"],
    ):
        assert measure(values, inside, only=only, **options).features == {name: everything[name] for name in only}
    with pytest.raises(InputError, match="do not give 'original_shape2D_Perimeter'"):
        measure(values, inside, only=["original_shape2D_Perimeter"], **options)


@pytest.mark.parametrize("recipe", recipe_names())
def test_only_gives_the_same_values_in_each_recipe(recipe):
    text = (resources.files("radstudy.study") / f"recipes/{recipe}.toml").read_text(encoding="utf-8")
    chosen = settings_for("ct", tomllib.loads(text).get("features", {}))
    pair = from_memory(*lesion(), spacing=(0.8, 0.7, 2.1))
    everything = extract_region(*pair, chosen).features
    for name in list(everything)[:: len(everything) // 12]:
        assert extract_region(*pair, chosen, [name]).features == {name: everything[name]}


@pytest.mark.parametrize("flat", [False, True])
def test_names_are_known_before_extraction(flat):
    scan = lesion((30, 33), (8, 9)) if flat else lesion()
    assert list(measure(*scan, **FILTERED).features) == feature_names(FeatureSettings(**FILTERED), flat)


def test_a_slice_gives_the_same_features_in_any_plane():
    values, inside = lesion((30, 33), (8, 9))
    options = {"spacing": 1, **FILTERED}
    picture = measure(values, inside, (0.8, 0.7), **options).features
    assert "original_shape2D_Perimeter" in picture
    assert measure(values[:, None], inside[:, None], (0.8, 1, 0.7), **options).features == pytest.approx(picture)
    assert measure(values[..., None], inside[..., None], (1, 0.8, 0.7), **options).features == pytest.approx(picture)


def test_gaps_are_refused_in_the_region_and_harmless_outside():
    values, inside = lesion(dtype="float32")
    values[~inside] = np.nan
    found = measure(values, inside, spacing=1, normalise=True, denoise_mm=0.5, **FILTERED)
    assert np.isfinite(list(found.features.values())).all()
    assert "gaps" in found.notes[-1]
    assert measure(values, inside).features == measure(np.nan_to_num(values), inside).features
    values[6, 15, 15] = np.inf
    with pytest.raises(InputError, match=f"1 of the region's {inside.sum()} voxels have no value"):
        measure(values, inside, spacing=1)


@pytest.mark.parametrize("standard", ["default", "pyradiomics"])
@pytest.mark.parametrize("options", [{"spacing": 0.01}, {"spacing": 1e-7}, {"bin_width": 1e-6}, {"bin_count": 10**9}])
def test_what_is_past_a_limit_is_refused_before_the_memory_is_taken(standard, options):
    scan = lesion()
    measure(*scan)
    tracemalloc.start()
    with pytest.raises(InputError, match="limit"):
        measure(*scan, standard=standard, **options)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("options", [{"denoise_mm": 3}, {"filters": "log"}])
def test_a_sigma_of_thousands_of_voxels_is_refused(options):
    with pytest.raises(InputError, match="voxels, and the limit is 200"):
        measure(*lesion(), (0.001, 0.001, 0.001), **options)


@pytest.mark.parametrize("modality", MODALITY_DEFAULTS)
def test_modality_defaults_give_a_thin_lesion_in_a_tight_crop_the_usual_columns(modality):
    chosen = settings_for(modality, FILTERED)
    values, inside = lesion((2, 9, 9), (0.6, 4, 4), centre=(0, 4, 4))
    features = extract_region(*from_memory(values, inside, spacing=(0.7, 0.7, 6)), chosen).features
    assert list(features) == feature_names(chosen)
    assert np.isfinite(list(features.values())).all()


@pytest.mark.parametrize("modality", ["mr", "pet", "other"])
@pytest.mark.parametrize("scale", [1e-5, 1, 1e3])
def test_images_without_a_fixed_scale_never_collapse_to_one_grey_level(modality, scale):
    values, inside = lesion(dtype="float32")
    chosen = settings_for(modality, {"ct": {"bin_width": 25, "window_width": 300}})
    assert extract_region(*from_memory(values * scale, inside, spacing=(1, 1, 3)), chosen).grey_levels > 20


def test_a_later_kind_of_bin_replaces_the_earlier_one():
    assert settings_for("mr", {"bin_width": 5}).bin_count == 0
    assert settings_for("ct", {"ct": {"bin_width": 10}}, {"bin_count": 256}).bin_width == 0
    with pytest.raises(InputError, match="either bin_width or bin_count"):
        settings_for("ct", {"bin_width": 10, "bin_count": 8})
    with pytest.raises(InputError, match="Did you mean 'shrink_mm'"):
        settings_for("ct", {"shrink": 2})


@pytest.mark.parametrize("modality", MODALITY_DEFAULTS)
def test_settings_survive_toml_and_json(modality):
    chosen = settings_for("mr", {"normalise": False, "spacing": 0, "keep_sd": 3, "log_sigmas": [2, 3.0], **FILTERED})
    assert settings_for(modality, tomllib.loads(tomlkit.dumps(chosen.model_dump(mode="json")))) == chosen
    again = FeatureSettings.model_validate_json(chosen.model_dump_json())
    assert feature_names(again) == feature_names(chosen)


def test_the_description_states_what_was_done():
    text = settings_for("ct", {"shrink_mm": 2.5, "keep_sd": 3, "bin_count": 256, **FILTERED}).describe()
    for fact in ("shrunk by 2.5 mm", "1 × 1 × 1 mm", "-3 to 3 SD", "256 bins", "coif1", "sigma 1.5 mm"):
        assert fact in text
    assert "normalised" not in text

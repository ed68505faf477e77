import numpy as np
import pytest
from pydicom import uid

from radstudy.io.images import read_image
from tests.io.synthetic_scans import noise, pet, write_folder


@pytest.mark.parametrize(
    ("datasets", "factor"),
    [
        (pet(), 1 / 2500),
        (pet(PhotometricInterpretation="MONOCHROME1"), 1 / 2500),
        (pet(DecayCorrection="ADMIN"), 1 / 5000),
        (pet({"RadiopharmaceuticalStartTime": "231000"}, SeriesTime="010000"), 1 / 2500),
        (pet({"RadionuclideHalfLife": 172800, "RadiopharmaceuticalStartDateTime": "20191230105000"}), 1 / 2500),
        (pet(SeriesTime="170000", ActualFrameDuration=120000, FrameReferenceTime=360187), 1 / 2500),
        (pet(Units="GML"), 1),
    ],
)
def test_pet_becomes_suv(tmp_path, datasets, factor):
    image = read_image(write_folder(tmp_path, datasets))
    np.testing.assert_allclose(image.values, noise() * 2.5 * factor, rtol=1e-6)
    assert image.units == "SUV (body weight)" and "SUV (body weight)" in image.notes[0]


def test_philips_counts_become_suv(tmp_path):
    datasets = pet(Units="CNTS", Manufacturer="Philips Medical Systems", syntax=uid.ImplicitVRLittleEndian)
    for dataset in datasets:
        dataset.add_new(0x70531000, "DS", "0.002")
    np.testing.assert_allclose(read_image(write_folder(tmp_path, datasets)).values, noise() * 0.005)


@pytest.mark.parametrize(
    ("datasets", "units", "reason"),
    [
        (pet(PatientWeight=None), "Bq/mL", "weight"),
        (pet(PatientWeight=80000), "Bq/mL", "weight"),
        (pet({"RadionuclideTotalDose": 400}), "Bq/mL", "dose"),
        (pet({"RadiopharmaceuticalStartTime": None}), "Bq/mL", "time of injection"),
        (pet({"RadiopharmaceuticalStartTime": "120000"}), "Bq/mL", "do not fit"),
        (pet(SeriesTime="170000"), "Bq/mL", "unclear"),
        (pet(CorrectedImage="DECY"), "Bq/mL", "attenuation"),
        (pet(DecayCorrection="NONE"), "Bq/mL", "decay"),
        (pet(Units="CNTS"), "counts", "not an activity"),
        (pet(Units="GML", SUVType="LBM"), "SUV (LBM)", "LBM"),
    ],
)
def test_other_pet_says_its_units_and_why(tmp_path, datasets, units, reason):
    image = read_image(write_folder(tmp_path, datasets))
    np.testing.assert_array_equal(image.values, noise() * 2.5)
    assert image.units == units and reason in image.notes[0]

"""What only shows when a cohort's scans are seen together."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from radstudy.base.errors import listing
from radstudy.imaging.idle import idle_settings
from radstudy.imaging.settings import TEXTURES, FeatureSettings
from radstudy.study.checked import Scan
from radstudy.study.problems import Problems
from radstudy.study.settings import Study

FEWEST_GREY_LEVELS, MOST_GREY_LEVELS = 3, 1000  # in the median region


def check_scans(
    study: Study, scans: Mapping[str, Mapping[str, Scan]], groups: Mapping[str, int], problems: Problems
) -> None:
    owners: dict[str, str] = {}
    for block, by_patient in scans.items():
        dimensions = {patient: "2D" if scan.flat else "3D" for patient, scan in by_patient.items()}
        _refuse_mixture(block, "2D and 3D images", dimensions, "Their features mean different things", problems)
        units = {patient: scan.units for patient, scan in by_patient.items() if scan.units}
        _refuse_mixture(block, "units", units, "Convert them to one unit, such as SUV", problems)
        for name, needed in idle_settings(study.images[block].settings).items():
            problems.note(f"images.{block}: the setting {name} has no effect without {needed}.")
        if not study.images[block].measure_only:
            _check_grey_levels(block, study.images[block].settings, by_patient, problems)
            _check_spacing(block, study.images[block].settings, by_patient, problems)
        for patient, scan in by_patient.items():
            if groups[owner := owners.setdefault(scan.fingerprint, patient)] != groups[patient]:
                problems.error(
                    f"the '{block}' image is the same scan as patient {owner}'s, so one scan could be both trained on "
                    "and tested. Exclude one or, for two lesions of one patient, name the patient's column in 'group'.",
                    patient,
                )


def _refuse_mixture(block: str, what: str, kinds: Mapping[str, str], advice: str, problems: Problems) -> None:
    counts = Counter(kinds.values())
    if len(counts) > 1:
        (usual, count), *others = counts.most_common()
        odd = "; ".join(f"{kind}: {listing((p for p in kinds if kinds[p] == kind), 8)}" for kind, _ in others)
        problems.error(
            f"images.{block} mixes {what}. {count} patients have {usual}, but these have {odd}. {advice}. "
            "Replace these images, or exclude these patients."
        )


def _check_grey_levels(block: str, settings: FeatureSettings, scans: Mapping[str, Scan], problems: Problems) -> None:
    counts = [scan.grey_levels for scan in scans.values() if scan.grey_levels]
    binned = any(family.startswith((*TEXTURES, "firstorder")) for family in settings.families)
    if not (counts and binned and settings.bin_width):
        return
    median = float(np.median(counts))
    said = f"With bin_width = {settings.bin_width:g}, the median region of images.{block} has {median:g} grey levels"
    where = f"or bin_count = 32, under [images.{block}.features]."
    if median < FEWEST_GREY_LEVELS:
        problems.error(f"{said}, too few to show any texture. Set a smaller bin_width, {where}")
    elif median > min(MOST_GREY_LEVELS, max(100, 0.5 * float(np.median([scan.voxels for scan in scans.values()])))):
        problems.error(f"{said}, so many that its texture is all noise. Set a larger bin_width, {where}")
    elif median >= 8 and (odd := [patient for patient, scan in scans.items() if scan.grey_levels == 1]):
        problems.warn(
            f"In images.{block}, {len(odd)} of the regions had one grey level, against a median of {median:g}."
        )
        for patient in odd:
            problems.note(f"({block}) The region has one grey level. Check this image's units.", patient)


def _check_spacing(block: str, settings: FeatureSettings, scans: Mapping[str, Scan], problems: Problems) -> None:
    sides = np.sort([scan.spacing for scan in scans.values() if not scan.flat] or [(1, 1, 1)], axis=1)
    if not any(settings.spacing) and (np.ptp(sides, axis=0) > 0.5 * sides.min(axis=0)).any():
        problems.warn(
            f"The images of '{block}' were not resampled, although their voxels' sides run from {sides.min():.3g} to "
            f"{sides.max():.3g} mm and differ between patients. Texture features depend on the size of voxels."
        )

"""All that differs between the three standards."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Conventions:
    """The defaults are PyRadiomics' definitions with its faults mended."""

    # PyRadiomics' faults
    stored_precision: bool = False  # resample and filter in the stored number type, rounding as ITK does
    fixed_pad: bool = False  # filters see a fixed pad (or the whole image), however far they reach
    scale_by_surroundings: bool = False  # square and its kin scale by the largest value seen, not the region's
    watertight_mesh: bool = True
    dilated_wavelets: bool = True
    shape_cut_to_kept_box: bool = False  # shape loses what lies outside the box of the resegmented region
    dimensions_as_stored: bool = False  # a one-slice volume is 3D, and force_2d takes an axis from a 2D picture

    # Where IBSI differs
    centred_grid: bool = False
    linear_mask: bool = False
    bins_from_bound: bool = False  # bins start at the resegmentation's lower bound
    excess_kurtosis: bool = False
    sample_covariance: bool = False
    count_isolated: bool = True


_DEFAULT = Conventions()

STANDARDS = {
    "default": _DEFAULT,
    "pyradiomics": replace(
        _DEFAULT,
        stored_precision=True,
        fixed_pad=True,
        scale_by_surroundings=True,
        watertight_mesh=False,
        dilated_wavelets=False,
        shape_cut_to_kept_box=True,
        dimensions_as_stored=True,
    ),
    "ibsi": replace(
        _DEFAULT,
        centred_grid=True,
        linear_mask=True,
        bins_from_bound=True,
        excess_kurtosis=True,
        sample_covariance=True,
        count_isolated=False,
    ),
}

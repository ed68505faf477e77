"""Check the ibsi standard against the IBSI-1 reference values (Zwanenburg et al. 2020).

python benchmarks/ibsi.py REFERENCE_FOLDER
"""

import csv
import sys
from pathlib import Path

from radstudy import extract
from radstudy.imaging.families import NAMES, OPTIONAL_NAMES

CT = {"spacing": 2, "round_intensities": True}
CONFIGURATIONS = {
    "digital_phantom": {"bin_width": 1},
    "config_C": CT | {"interpolation": "linear", "keep_range": [-1000, 400], "bin_width": 25},
    "config_D": CT | {"interpolation": "linear", "keep_sd": 3, "bin_count": 32},
    "config_E": CT | {"interpolation": "bspline", "keep_range": [-1000, 400], "keep_sd": 3, "bin_count": 32},
}

# Our feature and IBSI's tag for it. IBSI does not define the others that we compute.
TAGS = {
    "shape": """MeshVolume morph_volume VoxelVolume morph_vol_approx SurfaceArea morph_area_mesh
        SurfaceVolumeRatio morph_av Compactness1 morph_comp_1 Compactness2 morph_comp_2
        SphericalDisproportion morph_sph_dispr Sphericity morph_sphericity Maximum3DDiameter morph_diam
        MajorAxisLength morph_pca_maj_axis MinorAxisLength morph_pca_min_axis LeastAxisLength morph_pca_least_axis
        Elongation morph_pca_elongation Flatness morph_pca_flatness""",
    "firstorder": """Mean stat_mean Variance stat_var Skewness stat_skew Kurtosis stat_kurt Median stat_median
        Minimum stat_min 10Percentile stat_p10 90Percentile stat_p90 Maximum stat_max InterquartileRange stat_iqr
        Range stat_range MeanAbsoluteDeviation stat_mad RobustMeanAbsoluteDeviation stat_rmad Energy stat_energy
        RootMeanSquared stat_rms Entropy ih_entropy Uniformity ih_uniformity""",
    "glcm": """MaximumProbability cm_joint_max JointAverage cm_joint_avg SumSquares cm_joint_var
        JointEntropy cm_joint_entr DifferenceAverage cm_diff_avg DifferenceVariance cm_diff_var
        DifferenceEntropy cm_diff_entr SumAverage cm_sum_avg SumVariance cm_sum_var SumEntropy cm_sum_entr
        JointEnergy cm_energy Contrast cm_contrast Dissimilarity cm_dissimilarity Id cm_inv_diff Idn cm_inv_diff_norm
        Idm cm_inv_diff_mom Idmn cm_inv_diff_mom_norm InverseVariance cm_inv_var Correlation cm_corr
        Autocorrelation cm_auto_corr ClusterTendency cm_clust_tend ClusterShade cm_clust_shade
        ClusterProminence cm_clust_prom Imc1 cm_info_corr1 Imc2 cm_info_corr2""",
    "glrlm": """ShortRunEmphasis rlm_sre LongRunEmphasis rlm_lre LowGrayLevelRunEmphasis rlm_lgre
        HighGrayLevelRunEmphasis rlm_hgre ShortRunLowGrayLevelEmphasis rlm_srlge
        ShortRunHighGrayLevelEmphasis rlm_srhge LongRunLowGrayLevelEmphasis rlm_lrlge
        LongRunHighGrayLevelEmphasis rlm_lrhge GrayLevelNonUniformity rlm_glnu
        GrayLevelNonUniformityNormalized rlm_glnu_norm RunLengthNonUniformity rlm_rlnu
        RunLengthNonUniformityNormalized rlm_rlnu_norm RunPercentage rlm_r_perc GrayLevelVariance rlm_gl_var
        RunVariance rlm_rl_var RunEntropy rlm_rl_entr""",
    "glszm": """SmallAreaEmphasis szm_sze LargeAreaEmphasis szm_lze LowGrayLevelZoneEmphasis szm_lgze
        HighGrayLevelZoneEmphasis szm_hgze SmallAreaLowGrayLevelEmphasis szm_szlge
        SmallAreaHighGrayLevelEmphasis szm_szhge LargeAreaLowGrayLevelEmphasis szm_lzlge
        LargeAreaHighGrayLevelEmphasis szm_lzhge GrayLevelNonUniformity szm_glnu
        GrayLevelNonUniformityNormalized szm_glnu_norm SizeZoneNonUniformity szm_zsnu
        SizeZoneNonUniformityNormalized szm_zsnu_norm ZonePercentage szm_z_perc GrayLevelVariance szm_gl_var
        ZoneVariance szm_zs_var ZoneEntropy szm_zs_entr""",
    "ngtdm": """Coarseness ngt_coarseness Contrast ngt_contrast Busyness ngt_busyness Complexity ngt_complexity
        Strength ngt_strength""",
    "gldm": """SmallDependenceEmphasis ngl_lde LargeDependenceEmphasis ngl_hde LowGrayLevelEmphasis ngl_lgce
        HighGrayLevelEmphasis ngl_hgce SmallDependenceLowGrayLevelEmphasis ngl_ldlge
        SmallDependenceHighGrayLevelEmphasis ngl_ldhge LargeDependenceLowGrayLevelEmphasis ngl_hdlge
        LargeDependenceHighGrayLevelEmphasis ngl_hdhge GrayLevelNonUniformity ngl_glnu
        GrayLevelNonUniformityNormalized ngl_glnu_norm DependenceNonUniformity ngl_dcnu
        DependenceNonUniformityNormalized ngl_dcnu_norm DependencePercentage ngl_dc_perc GrayLevelVariance ngl_gl_var
        DependenceVariance ngl_dc_var DependenceEntropy ngl_dc_entr""",
}
# The settings for each of IBSI's ways to pool directions and slices, and the endings of its tags
POOLINGS = (
    ({}, ("", "_3D", "_3D_avg")),
    ({"weighting": "equal"}, ("_3D_comb",)),
    ({"force_2d": True}, ("_2_5D", "_2_5D_avg")),
    ({"force_2d": True, "weighting": "equal"}, ("_2_5D_comb",)),
)


def check(folder, configuration):
    """How many values were compared, and a line for each that is out of tolerance."""
    path = folder / f"ibsi1_reference_values/ibsi_1_reference_values_{configuration}.csv"
    with path.open(encoding="utf-8-sig") as file:
        rows = {row["tag"]: row for row in csv.DictReader(file) if row["reference value"]}
    phantom = folder / ("ibsi1_digital_phantom" if configuration == "digital_phantom" else "ibsi_ct_phantom") / "nifti"
    everything = [f"{family}_{name}" for family in TAGS for name in NAMES[family] + OPTIONAL_NAMES[family]]
    compared, misses = 0, []
    for pooling, endings in POOLINGS:
        settings = CONFIGURATIONS[configuration] | pooling | {"families": everything, "standard": "ibsi"}
        features = extract(phantom / "image/phantom.nii.gz", phantom / "mask/mask.nii.gz", settings=settings)
        for family, words in TAGS.items():
            for name, tag in zip(words.split()[::2], words.split()[1::2], strict=True):
                for row in (rows[tag + ending] for ending in endings if tag + ending in rows):
                    compared += 1
                    if not is_within(value := features[f"original_{family}_{name}"], row):
                        misses.append(f"{row['tag']}: {value:g}, not {row['reference value']} ± {row['tolerance']}")
    return compared, misses


def is_within(value, row):
    """IBSI prints three significant figures, so with no tolerance the value is rounded likewise."""
    reference, tolerance = float(row["reference value"]), float(row["tolerance"])
    return abs(value - reference) <= tolerance if tolerance else float(f"{value:.3g}") == reference


if __name__ == "__main__":
    results = {configuration: check(Path(sys.argv[1]), configuration) for configuration in CONFIGURATIONS}
    for configuration, (compared, misses) in results.items():
        print(f"{configuration}: {compared - len(misses)} of {compared} within tolerance", *misses, sep="\n  ")
    sys.exit(any(misses for _, misses in results.values()))

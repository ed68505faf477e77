"""Settings that were changed but can have no effect, because what they adjust is switched off."""

from radstudy.imaging.settings import FeatureSettings


def idle_settings(settings: FeatureSettings) -> dict[str, str]:
    """Each such setting, and what it needs."""
    measured = {entry.partition("_")[0] for entry in settings.families}
    needs = (
        ("the log filter", "log" in settings.filters, "log_sigmas"),
        ("the wavelet filter", "wavelet" in settings.filters, "wavelet wavelet_levels wavelet_start_level"),
        ("its filters", settings.filter_bin_widths.keys() <= set(settings.filters), "filter_bin_widths"),
        ("normalisation", settings.normalise, "normalise_clip normalise_scale"),
        ("resampling", any(settings.spacing), "interpolation"),
        ("the pyradiomics standard", settings.standard == "pyradiomics", "pad pre_crop"),
        ("resegmentation", settings.resegments, "resegment_shape"),
        ("force_2d or largest_slice", settings.force_2d or settings.largest_slice, "slice_axis"),
        ("the gldm family", "gldm" in measured, "gldm_tolerance"),
    )
    return {
        name: what
        for what, is_on, names in needs
        for name in names.split()
        if not is_on and getattr(settings, name) != FeatureSettings.model_fields[name].default
    }

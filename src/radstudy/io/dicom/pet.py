"""The units of a PET series, and its conversion to SUV by body weight where the header holds all that is needed."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydicom.valuerep import DT

from radstudy.io.dicom.fields import Fields
from radstudy.io.dicom.frames import Frame
from radstudy.io.faults import decoding

SUV = "SUV (body weight)"

_UNITS = {"BQML": "Bq/mL", "CNTS": "counts", "CPS": "counts per second", "CM2ML": "SUV (body surface area)"}
_DAY = 86_400
_SHORT_HALF_LIFE = 3 * 3600  # such a tracer is scanned on the day of injection
_PHILIPS_SUV_FACTOR = 0x70531000


@dataclass(frozen=True)
class Uptake:
    units: str
    factor: float  # takes rescaled values to these units
    note: str


class _Lacking(Exception):
    """Why SUV cannot be computed, as a clause."""


def uptake_of(frames: list[Frame], source: str) -> Uptake:
    fields = frames[0].instance.fields
    code = fields.text("Units")
    if code == "GML":
        kind = fields.text("SUVType") or "BW"
        units = SUV if kind == "BW" else f"SUV ({kind})"
        return Uptake(units, 1.0, f"{source} is PET in {units}.")
    units = _UNITS.get(code, code or "unstated units")
    try:
        factor, basis = _from_activity(frames) if code == "BQML" else _from_counts(fields)
    except _Lacking as reason:
        return Uptake(units, 1.0, f"{source} is PET in {units}. It was not converted to SUV, because {reason}.")
    return Uptake(SUV, factor, f"{source} is PET in {units}, converted to {SUV} with {basis}.")


def _from_counts(fields: Fields) -> tuple[float, str]:
    if fields.text("Units") == "CNTS" and "PHILIPS" in fields.text("Manufacturer").upper():
        with decoding():
            element = fields.dataset.get(_PHILIPS_SUV_FACTOR)
            factor = float(element.value or 0) if element else 0
        if 0 < factor < math.inf:
            return factor, f"Philips' scale factor of {factor:g}"
    raise _Lacking("these units are not an activity")


def _from_activity(frames: list[Frame]) -> tuple[float, str]:
    """SUV is the concentration times the weight in grams, over the dose decayed to the image's reference time."""
    fields = frames[0].instance.fields
    if (corrections := fields.text("CorrectedImage")) and "ATTN" not in corrections:
        raise _Lacking("it is not corrected for attenuation")
    if not (tracers := fields.items("RadiopharmaceuticalInformationSequence")):
        raise _Lacking("the header does not describe the injection")
    weight, dose = fields.number("PatientWeight"), tracers[0].number("RadionuclideTotalDose")
    if not 0 < weight < 500:
        raise _Lacking("the patient's weight in kg is missing or implausible")
    if not 1e5 < dose < 1e11:
        raise _Lacking("the injected dose in Bq is missing or implausible")
    basis = f"a weight of {weight:g} kg and a dose of {dose / 1e6:.4g} MBq"
    if fields.text("DecayCorrection") == "ADMIN":
        return weight * 1000 / dose, basis
    if fields.text("DecayCorrection") != "START":
        raise _Lacking("it is not corrected for decay")
    if (half_life := tracers[0].number("RadionuclideHalfLife")) < 1:
        raise _Lacking("the tracer's half-life is missing")
    elapsed = _seconds_since_injection(tracers[0], _scan_start(frames, half_life), half_life)
    return weight * 1000 / dose * 2 ** (elapsed / half_life), f"{basis}, injected {elapsed / 60:.0f} minutes before"


def _scan_start(frames: list[Frame], half_life: float) -> datetime:
    """The series' time, unless later processing has overwritten it; then it is worked back from the first frame."""
    headers = {frame.instance.fields for frame in frames}
    day = frames[0].instance.fields.text("SeriesDate") or "20000101"
    series = _moment(day, frames[0].instance.fields.text("SeriesTime"))
    moments = {h: _moment(h.text("AcquisitionDate") or day, h.text("AcquisitionTime")) for h in headers}
    acquired = {header: moment for header, moment in moments.items() if moment}
    if series and all(series <= moment + timedelta(seconds=1) for moment in acquired.values()):
        return series
    if not acquired:
        raise _Lacking("the time of the scan is missing")
    first = min(acquired, key=lambda header: (acquired[header], header.number("InstanceNumber")))
    duration, reference = first.number("ActualFrameDuration") / 1000, first.number("FrameReferenceTime", -1) / 1000
    if not (0.001 < duration < _DAY and 0 <= reference < _DAY):
        raise _Lacking("the time to which decay was corrected is unclear")
    rate = math.log(2) / half_life
    mean_activity_at = math.log(rate * duration / -math.expm1(-rate * duration)) / rate
    # GE gives the start of the frame as its reference time; the others give the time of its mean activity.
    offset = 0 if first.text("Manufacturer").upper().startswith("GE") else mean_activity_at
    return acquired[first] + timedelta(seconds=offset - reference)


def _seconds_since_injection(tracer: Fields, scan: datetime, half_life: float) -> float:
    stamp = tracer.text("RadiopharmaceuticalStartDateTime")
    if half_life < _SHORT_HALF_LIFE:  # the time of day is enough, and anonymisers often shift only some dates
        injected = _moment(f"{scan:%Y%m%d}", tracer.text("RadiopharmaceuticalStartTime") or stamp[8:])
    else:
        injected = _moment(stamp[:8], stamp[8:])
    if not injected:
        raise _Lacking("the time of injection is missing")
    elapsed = (scan - injected).total_seconds()
    if half_life < _SHORT_HALF_LIFE:
        elapsed = (elapsed + 600) % _DAY - 600  # past midnight; a dynamic scan may start just before the injection
    if not -600 <= elapsed <= 6 * half_life:
        raise _Lacking("the times of injection and scan do not fit together")
    return elapsed


def _moment(date: str, time: str) -> datetime | None:
    try:
        moment = DT(date + time.replace(":", "")) if len(date) == 8 and len(time) >= 4 else None
    except ValueError:
        return None
    return datetime.combine(moment.date(), moment.time()) if moment and 1000 < moment.year < 9000 else None

"""Small synthetic scans and outlines, written as NIfTI, DICOM, RTSTRUCT and SEG."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.encaps import encapsulate
from scipy.spatial.transform import Rotation

from radstudy.io.volume import Geometry

SIZE = (20, 16, 12)
STRAIGHT = Geometry(SIZE, (0.75, 0.5, 2.5), (-10.0, 20.0, 30.0))
OBLIQUE = Geometry(
    SIZE, STRAIGHT.spacing, STRAIGHT.origin, tuple(Rotation.from_rotvec([0.3, -0.2, 0.5]).as_matrix().ravel().tolist())
)
SERIES, FRAME_OF_REFERENCE = "1.2.3.4", "1.2.3.5"


def noise(shape=STRAIGHT.shape, seed=0):
    return np.random.default_rng(seed).integers(0, 2000, shape).astype(np.int16)


def lesion():
    """No flip or swap of axes maps it onto itself. It covers slices 2 to 4."""
    inside = np.zeros(STRAIGHT.shape, np.uint8)
    inside[2:5, 3:9, 4:12] = 1
    inside[2, 3:5, 4:7] = 0
    return inside


def whole(mask, image):
    inside = np.zeros(image.values.shape, bool)
    inside[mask.box] = mask.inside
    return inside


def itk_image(values, geometry=STRAIGHT, colour=False):
    image = sitk.GetImageFromArray(values, isVector=colour)
    image.SetSpacing(geometry.spacing)
    image.SetOrigin(geometry.origin)
    image.SetDirection(geometry.direction)
    return image


def save(path, values, geometry=STRAIGHT, compress=False):
    sitk.WriteImage(values if isinstance(values, sitk.Image) else itk_image(values, geometry), path, compress)
    return path


def assert_same_grid(geometry, other, tolerance=1e-5):
    assert geometry.size == other.size
    np.testing.assert_allclose(geometry.affine, other.affine, atol=tolerance, rtol=0)


def assert_as_itk_reads(image, reference, tolerance=0):
    values = sitk.GetArrayFromImage(reference)
    assert image.values.dtype == values.dtype
    np.testing.assert_array_equal(image.values, values)
    grid = Geometry(reference.GetSize(), reference.GetSpacing(), reference.GetOrigin(), reference.GetDirection())
    assert_same_grid(image.geometry, grid, tolerance)


def item(**fields):
    dataset = Dataset()
    for keyword, value in fields.items():
        if value is not None:
            setattr(dataset, keyword, value)
    return dataset


def decimals(numbers):
    return [f"{number:.7f}" for number in np.ravel(numbers)]


def position(geometry, z):
    return decimals((geometry.affine @ (0, 0, z, 1))[:3])


def orientation(geometry):
    return decimals(np.reshape(geometry.direction, (3, 3)).T[:2])


def instance(kind, syntax=uid.ExplicitVRLittleEndian, **fields):
    common = {"SeriesInstanceUID": SERIES, "FrameOfReferenceUID": FRAME_OF_REFERENCE, "SeriesNumber": 2}
    dataset = item(SOPClassUID=kind, SOPInstanceUID=uid.generate_uid(), **common | fields)
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    return dataset


def pixel_fields(values):
    return {
        "Rows": values.shape[-2],
        "Columns": values.shape[-1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 8 * values.itemsize,
        "BitsStored": 8 * values.itemsize,
        "HighBit": 8 * values.itemsize - 1,
        "PixelRepresentation": int(values.dtype.kind == "i"),
        "PixelData": values.tobytes(),
    }


def slices(values=None, geometry=STRAIGHT, **fields):
    """A classic CT series, whose stated thickness is unlike its spacing."""
    values = noise() if values is None else values
    common = {
        "Modality": "CT",
        "SeriesDescription": "Venous 2.5 mm",
        "Manufacturer": "Maker",
        "ManufacturerModelName": "Model 1",
        "ImageOrientationPatient": orientation(geometry),
        "PixelSpacing": decimals(geometry.spacing[1::-1]),
        "SliceThickness": 5,
    }
    own = ({"ImagePositionPatient": position(geometry, z), "InstanceNumber": z + 1} for z in range(len(values)))
    return [
        instance(uid.CTImageStorage, **common | pixel_fields(plane) | place | fields)
        for plane, place in zip(values, own, strict=True)
    ]


def pet(injection=None, **fields):
    """An 80 kg patient scanned one half-life after 400 MBq, so that 2,500 Bq/mL is an SUV of 1."""
    tracer = {"RadionuclideTotalDose": 4e8, "RadionuclideHalfLife": 6600, "RadiopharmaceuticalStartTime": "090000"}
    header = {
        "Modality": "PT",
        "Units": "BQML",
        "CorrectedImage": ["DECY", "ATTN"],
        "DecayCorrection": "START",
        "PatientWeight": 80,
        "SeriesDate": "20200101",
        "SeriesTime": "105000",
        "AcquisitionDate": "20200101",
        "AcquisitionTime": "105500.25",
        "RescaleSlope": 2.5,
        "RescaleIntercept": 0,
        "RadiopharmaceuticalInformationSequence": [item(**tracer | (injection or {}))],
    }
    return slices(**header | fields)


def compressed(dataset, syntax, stream):
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.PixelData = encapsulate([bytes(stream)])
    dataset["PixelData"].VR = "OB"
    return dataset


def functional_groups(geometry, zs, **per_frame):
    """`per_frame` maps the name of a sequence to one item for each frame."""
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=decimals(geometry.spacing[1::-1]), SliceThickness=5)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=orientation(geometry))],
    )
    per_frame["PlanePositionSequence"] = [item(ImagePositionPatient=position(geometry, z)) for z in zs]
    return {
        "NumberOfFrames": len(zs),
        "SharedFunctionalGroupsSequence": [shared],
        "PerFrameFunctionalGroupsSequence": [
            item(**{name: [items[n]] for name, items in per_frame.items()}) for n in range(len(zs))
        ],
    }


def enhanced(values, geometry, zs, **per_frame):
    groups = functional_groups(geometry, zs, **per_frame)
    return instance(uid.EnhancedCTImageStorage, Modality="CT", **groups, **pixel_fields(values))


def seg(segments, geometry=STRAIGHT, series=SERIES, **fields):
    """A binary SEG from {name: mask}, with only the frames that hold something, from the top down."""
    masks = dict(enumerate(segments.values(), 1))
    frames = [(number, z) for number, mask in masks.items() for z in np.flatnonzero(mask.any(axis=(1, 2)))[::-1]]
    planes = np.array([masks[number][z] for number, z in frames], np.uint8)
    owners = [item(ReferencedSegmentNumber=number) for number, _ in frames]
    bits = {"BitsAllocated": 1, "BitsStored": 1, "HighBit": 0}
    pixels = bits | {"PixelData": np.packbits(planes, bitorder="little").tobytes(), "SegmentationType": "BINARY"}
    return instance(
        uid.SegmentationStorage,
        Modality="SEG",
        SeriesInstanceUID="1.2.3.9",
        ReferencedSeriesSequence=[item(SeriesInstanceUID=series)],
        SegmentSequence=[item(SegmentNumber=n, SegmentLabel=name) for n, name in enumerate(segments, 1)],
        **functional_groups(geometry, [z for _, z in frames], SegmentIdentificationSequence=owners),
        **pixel_fields(planes) | ({} if "SegmentationType" in fields else pixels) | fields,
    )


def rectangle(z, rows, columns):
    """An outline, as (x, y, z) in voxels, around the voxels [z, rows[0]:rows[1], columns[0]:columns[1]]."""
    (top, bottom), (left, right) = np.subtract(rows, 0.5), np.subtract(columns, 0.5)
    return np.array([(left, top, z), (right, top, z), (right, bottom, z), (left, bottom, z)])


def rtstruct(structures, geometry=STRAIGHT, series=SERIES, frame=FRAME_OF_REFERENCE, kind="CLOSED_PLANAR"):
    """From {name: outlines in voxels}. The structures are numbered 10, 20 and so on."""

    def contour(points):
        millimetres = points @ geometry.affine[:3, :3].T + geometry.origin
        return item(ContourGeometricType=kind if len(points) > 1 else "POINT", ContourData=decimals(millimetres))

    study = item(RTReferencedSeriesSequence=[item(SeriesInstanceUID=series)])
    numbered = {10 * n: name for n, name in enumerate(structures, 1)}
    return instance(
        uid.RTStructureSetStorage,
        Modality="RTSTRUCT",
        SpecificCharacterSet="ISO_IR 192",
        SeriesInstanceUID="1.2.3.8",
        ReferencedFrameOfReferenceSequence=[item(RTReferencedStudySequence=[study])],
        StructureSetROISequence=[
            item(ROINumber=number, ROIName=name, ReferencedFrameOfReferenceUID=frame)
            for number, name in numbered.items()
        ],
        ROIContourSequence=[
            item(ReferencedROINumber=number, ContourSequence=list(map(contour, structures[name])))
            for number, name in reversed(numbered.items())
        ],
    )


def write(path: Path, dataset):
    dataset.save_as(path, enforce_file_format=True)
    return path


def write_folder(folder: Path, datasets):
    """In shuffled order, under names with no extension."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, index in enumerate(np.random.default_rng(1).permutation(len(datasets))):
        write(folder / f"IM{name}", datasets[index])
    return folder

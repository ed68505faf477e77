"""Damaged and oversized files give a clear error, quickly and in little memory."""

import os
import shutil
import struct
import tracemalloc
import zipfile
import zlib
from contextlib import contextmanager

import imagecodecs
import numpy as np
import pytest
import SimpleITK as sitk
from isal import igzip, isal_zlib
from PIL import Image as Picture
from pydicom import uid

from radstudy.base.errors import InputError
from radstudy.io.images import read_image
from radstudy.io.masks import read_mask
from radstudy.io.volume import Image
from tests.io import synthetic_scans as scans
from tests.io.synthetic_scans import STRAIGHT, lesion, noise, save, slices, write

ROUNDS = int(os.environ.get("RADSTUDY_FUZZ_ROUNDS", "80"))
IMAGE = Image(noise(), STRAIGHT)
WORDS = [
    b"",
    b"-1",
    b"0",
    b"nan",
    b"inf",
    b"1e300",
    b"99999999999",
    b"none",
    b"x",
    b"\xff\xff\xff\xff",
    b"\0\0\xc0\x7f",
]
PACKED = ["x.nii.gz", "packed.nrrd", "packed.mha", "x.gipl.gz", "x.png", "x.zip"]
IMAGES = [*PACKED, "x.nii", "x.hdr", "x.nrrd", "x.mha", "x.gipl", "x.tif", "ct.dcm", "enhanced.dcm", "pet.dcm"]
IMAGES += ["lossless.dcm", "j2k.dcm", "ls.dcm", "rle.dcm"]
MASKS = ["m.nii", "m.seg.nrrd", "rtstruct.dcm", "seg.dcm"]


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    for name in IMAGES:
        if not name.endswith((".png", ".tif", ".zip", ".dcm")):
            save(folder / name, noise(), compress=name in PACKED)
    for name in ("x.png", "x.tif"):
        Picture.fromarray(noise()[0].astype(np.uint8)).save(folder / name)
    shutil.make_archive(folder / "x", "zip", scans.write_folder(folder / "series", slices()[:2]))
    save(folder / "m.nii", lesion())
    layered = scans.itk_image(np.stack([lesion()] * 2, axis=-1), colour=True)
    for key, value in {"Name": "GTV", "Layer": "1", "LabelValue": "1"}.items():
        layered.SetMetaData(f"Segment0_{key}", value)
    sitk.WriteImage(layered, folder / "m.seg.nrrd")
    for name, dataset in dicom_files().items():
        write(folder / name, dataset)
    return folder


def dicom_files():
    plane = noise()[0].view(np.uint16)
    lossless = imagecodecs.jpeg8_encode(plane, lossless=True, bitspersample=16)
    (rle := slices()[0]).compress(uid.RLELossless)
    return {
        "ct.dcm": slices(syntax=uid.ImplicitVRLittleEndian, RescaleSlope=1, RescaleIntercept=-1024)[0],
        "pet.dcm": scans.pet()[0],
        "enhanced.dcm": scans.enhanced(noise()[:3], STRAIGHT, range(3)),
        "lossless.dcm": scans.compressed(slices()[0], uid.JPEGLosslessSV1, lossless),
        "j2k.dcm": scans.compressed(slices()[0], uid.JPEG2000, imagecodecs.jpeg2k_encode(plane, codecformat="j2k")),
        "ls.dcm": scans.compressed(slices()[0], uid.JPEGLSLossless, imagecodecs.jpegls_encode(plane)),
        "rle.dcm": rle,
        "rtstruct.dcm": scans.rtstruct({"GTV": [scans.rectangle(z, (2, 6), (2, 6)) for z in (2, 3, 4)]}),
        "seg.dcm": scans.seg({"GTV": lesion()}),
    }


def read(path):
    return read_mask(path, IMAGE).inside if path.name in MASKS else read_image(path).values


def mutated(content, generator):
    spoilt = bytearray(content)
    for _ in range(generator.integers(1, 4)):
        at = generator.integers(min(len(spoilt), generator.choice([130, 450, 1500, 10_000])))
        word = WORDS[generator.integers(len(WORDS))] if generator.random() < 0.5 else generator.bytes(1)
        spoilt[at : at + (len(word) if generator.random() < 0.8 else 2)] = word
    return spoilt


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", IMAGES + MASKS)
def test_corrupt_headers_give_only_clear_errors(sound, tmp_path, name):
    shutil.copy(sound / "x.img", tmp_path)
    content, path, generator, refused = (sound / name).read_bytes(), tmp_path / name, np.random.default_rng(0), 0
    for _ in range(ROUNDS):
        path.write_bytes(mutated(content, generator))
        try:
            assert read(path).ndim == 3
        except InputError as error:
            assert str(tmp_path) in str(error)
            refused += 1
    assert refused


@pytest.mark.parametrize("name", IMAGES + MASKS)
def test_a_truncated_file_is_refused(sound, tmp_path, name):
    content, path = (sound / name).read_bytes(), tmp_path / name
    assert read(sound / name).size
    for length in np.linspace(0, len(content) - 9, 20, dtype=int):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match=name):
            read(path)


@pytest.mark.parametrize("name", PACKED)
def test_one_wrong_bit_in_compressed_voxels_is_refused(sound, tmp_path, name):
    content = bytearray((sound / name).read_bytes())
    content[len(content) * 2 // 3] ^= 4
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path / name)


@contextmanager
def refused_cheaply(message, most_megabytes=20):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            yield
        assert tracemalloc.get_traced_memory()[1] < most_megabytes << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "size", "huge"),
    [
        ("x.nii", struct.pack("<3h", 20, 16, 12), struct.pack("<3h", 30000, 30000, 30000)),
        ("x.gipl", struct.pack(">3h", 20, 16, 12), struct.pack(">3h", 2000, 2000, 2000)),
        ("x.nrrd", b"20 16 12", b"512 512 9999999"),
        ("packed.mha", b"20 16 12", b"20000 20000 1"),
    ],
)
def test_a_header_that_claims_a_huge_volume(sound, tmp_path, name, size, huge):
    (tmp_path / name).write_bytes((sound / name).read_bytes().replace(size, huge, 1))
    with refused_cheaply("claims .* voxels. The limits are 2 GiB"):
        read(tmp_path / name)


def test_dicom_that_claims_a_huge_volume(tmp_path):
    with refused_cheaply("claims 65000 × 65000"):
        read(write(tmp_path / "x.dcm", slices(Rows=65000, Columns=65000)[0]))
    datasets = slices()
    datasets[-1].ImagePositionPatient[2] = 9e8
    with refused_cheaply("claims 20 × 16"):
        read(scans.write_folder(tmp_path / "far", datasets))


def test_a_jpeg_larger_than_its_dicom_header(tmp_path):
    stream = imagecodecs.jpeg8_encode(noise()[0].view(np.uint16), lossless=True, bitspersample=16)
    stream = stream.replace(struct.pack(">2H", 16, 20), struct.pack(">2H", 60000, 60000), 1)
    with refused_cheaply("damaged"):
        read(write(tmp_path / "x.dcm", scans.compressed(slices()[0], uid.JPEGLosslessSV1, stream)))


def test_a_png_that_claims_a_huge_picture(sound, tmp_path):
    content = (sound / "x.png").read_bytes()
    chunk = b"IHDR" + struct.pack(">2I", 12000, 12000) + content[24:29]
    (tmp_path / "x.png").write_bytes(content[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + content[33:])
    with refused_cheaply("claims 12000 × 12000"):
        read(tmp_path / "x.png")


@pytest.mark.parametrize("name", ["x.nii.gz", "packed.nrrd", "x.gipl.gz"])
def test_gzip_that_inflates_to_ten_gigabytes(sound, tmp_path, name):
    (tmp_path / name).write_bytes((sound / name).read_bytes() + igzip.compress(bytes(10 << 20)) * 1000)
    with refused_cheaply("far more data than its header describes"):
        read(tmp_path / name)


def test_a_zip_bomb(tmp_path):
    with zipfile.ZipFile(tmp_path / "x.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("IM1", bytes(70 << 20))
    with refused_cheaply("would unpack to 70 MiB"):
        read(tmp_path / "x.zip")


def test_deflated_dicom_that_inflates_without_end(tmp_path):
    content = write(tmp_path / "x.dcm", slices(syntax=uid.DeflatedExplicitVRLittleEndian)[0]).read_bytes()
    deflater = isal_zlib.compressobj(wbits=-15)
    block = deflater.compress(bytes(10 << 20)) + deflater.flush(isal_zlib.Z_FULL_FLUSH)
    (tmp_path / "x.dcm").write_bytes(content[: 144 + int.from_bytes(content[140:144], "little")] + block * 1000)
    with refused_cheaply("inflates past", most_megabytes=600):
        read(tmp_path / "x.dcm")


@pytest.mark.parametrize(
    ("name", "start"), [("x.nrrd", b"NRRD0004\n"), ("x.mha", b""), ("x.dcm", bytes(128) + b"DICM")]
)
def test_a_header_without_end(tmp_path, name, start):
    (tmp_path / name).write_bytes(start + bytes(20 << 20))
    with refused_cheaply("damaged", most_megabytes=60):
        read(tmp_path / name)

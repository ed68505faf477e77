"""Files that hold a grid of voxels. Each module reads one format's header; `voxels` streams what follows it.

SimpleITK is the reference for geometry and number types, but not the reader: it fills a truncated file with zeros,
turns NaN into 0, opens x.nii when asked for x.nii.gz, and must hold a whole mask to find a small region in it.
"""

from collections.abc import Callable
from pathlib import Path

from radstudy.io.formats import gipl, metaimage, nifti, nrrd, picture
from radstudy.io.formats.stored import Stored

_READERS: dict[tuple[str, ...], Callable[[Path], Stored]] = {
    (".nii", ".nii.gz", ".voi", ".hdr", ".hdr.gz", ".img", ".img.gz"): nifti.open_file,
    (".nrrd", ".nhdr"): nrrd.open_file,
    (".mha", ".mhd"): metaimage.open_file,
    (".gipl", ".gipl.gz"): gipl.open_file,
    (".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff"): picture.open_file,
}
SUFFIXES = tuple(suffix for suffixes in _READERS for suffix in suffixes)


def open_stored(path: Path) -> Stored | None:
    """Read the file's header. None for a folder or another name, which may be DICOM."""
    for suffixes, reader in _READERS.items():
        if path.name.lower().endswith(suffixes) and not path.is_dir():
            return reader(path)
    return None

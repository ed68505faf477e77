"""The marching-cubes surface of a region, whose vertices lie halfway between a voxel inside and one outside.

Eight neighbouring voxels form a cube, of one of 256 kinds. Cubes of a kind hold the same triangles, so the area and
volume need only how many there are of each kind and where. The triangles are listed in cubes.json.
"""

import json
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel


class Surface(NamedTuple):
    cubes: NDArray[np.int64]  # for each kind: the sums of its cubes' z, y and x, then their number
    vertices: NDArray[np.int32]  # (z, y, x) in half voxels


class _Triangles(NamedTuple):
    kinds: NDArray[np.int64]  # the cube that holds each
    normals: NDArray[np.float64]  # as long as the triangle's area, in voxels
    cones: NDArray[np.float64]  # the signed volume between the triangle and its cube's first corner


def find_surface(inside: NDArray[np.bool_]) -> Surface:
    padded = np.zeros([length + 2 for length in inside.shape], dtype=np.uint8)
    padded[1:-1, 1:-1, 1:-1] = inside
    cubes, row = np.zeros((256, 4), dtype=np.int64), np.empty(padded.shape[2], np.uint8)
    vertices = np.empty((_count_crossings(padded.ravel(), padded.shape[2], padded[0].size) + 1, 3), np.int32)
    _march(padded, row, cubes, vertices)
    return Surface(cubes, vertices[:-1])


def area_and_volume(surface: Surface, spacing: NDArray[np.float64], watertight: bool) -> tuple[float, float]:
    """The volume is the sum of the cones from the origin to each triangle: exact only if the mesh has no hole."""
    kinds, normals, cones = _triangles(watertight)
    cubes, voxel_volume = surface.cubes[kinds], spacing.prod()
    areas = np.sqrt(normals**2 @ (voxel_volume / spacing) ** 2)
    volume = cubes[:, 3] @ cones + np.vdot(cubes[:, :3], normals) / 3  # moving a triangle adds base × height / 3
    return float(cubes[:, 3] @ areas), float(volume * voxel_volume)


@cache
def _triangles(watertight: bool) -> _Triangles:
    tables = json.loads((resources.files(__package__) / "cubes.json").read_text(encoding="utf-8"))
    table = tables["pyradiomics"] | (tables["watertight"] if watertight else {})
    kinds = [int(kind) for kind, vertices in table.items() for _ in vertices.split()[::3]]
    digits = "".join(table.values()).replace(" ", "")
    a, b, c = np.array(list(map(int, digits))).reshape(-1, 3, 3).transpose(1, 0, 2) / 2
    normals = np.cross(b - a, c - a) / 2
    return _Triangles(np.array(kinds), normals, (a * normals).sum(axis=1) / 3)


@kernel
def _count_crossings(voxels: NDArray, row: int, plane: int) -> np.int64:
    right, below, behind = voxels[1:], voxels[row:], voxels[plane:]
    n = np.int64(0)
    for k in range(len(behind)):
        n += np.uint8((voxels[k] ^ right[k]) + (voxels[k] ^ below[k]) + (voxels[k] ^ behind[k]))
    return n


@kernel
def _march(padded: NDArray, row: NDArray, cubes: NDArray, vertices: NDArray) -> None:
    n = 0
    for z in range(padded.shape[0] - 1):
        for y in range(padded.shape[1] - 1):
            for x in range(len(row)):  # the four corners that two successive cubes share, as bits 0, 2, 4 and 6
                near = padded[z, y, x] | padded[z, y + 1, x] << 2
                row[x] = near | padded[z + 1, y, x] << 4 | padded[z + 1, y + 1, x] << 6
            for x in range(len(row) - 1):
                kind = row[x] | row[x + 1] << 1
                if kind == 0 or kind == 255:
                    continue
                cubes[kind, 0] += z
                cubes[kind, 1] += y
                cubes[kind, 2] += x
                cubes[kind, 3] += 1
                for axis in range(3):  # each cube owns the three edges from its first corner
                    vertices[n, 0], vertices[n, 1], vertices[n, 2] = 2 * z, 2 * y, 2 * x
                    vertices[n, axis] += 1
                    n += (kind ^ kind >> (4 >> axis)) & 1

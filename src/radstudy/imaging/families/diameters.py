"""The largest distances between a mesh's vertices, within planes and in 3D.

The two points farthest apart are corners of the convex hull, so only those are compared. A corner of the 3D hull is
also a corner of the hull in each of the three planes through it, which leaves very few.
"""

import math

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel, kernel_with


def diameters(vertices: NDArray[np.int32], shape: tuple[int, ...], spacing: NDArray[np.float64]) -> list[float]:
    """The largest with equal z, with equal y and with equal x, then in 3D. Vertices are in half voxels."""
    lengths = [2 * length + 2 for length in shape]
    millimetres, corner_in = spacing / 2, np.zeros(len(vertices), dtype=np.uint8)
    found = []
    for axis, across, along in ((0, 1, 2), (1, 0, 2), (2, 0, 1)):
        ends = np.full((2, lengths[axis], lengths[across]), -1, dtype=np.int32)
        hull, points = np.empty(2 * lengths[across], np.int32), np.empty((3, 2 * lengths[across]))
        _find_line_ends(vertices, axis, across, ends)
        found.append(_largest_in_planes(vertices, across, along, ends, millimetres, hull, points, corner_in))
    corners = np.ascontiguousarray((vertices[corner_in == 0b111] * millimetres).T)
    return [math.sqrt(square) for square in (*found, _largest_squared_distance(corners, corners.shape[1]))]


@kernel
def _find_line_ends(vertices: NDArray, axis: int, across: int, ends: NDArray) -> None:
    """The first and the last vertex on each line: those between them cannot be corners."""
    for v in range(len(vertices)):
        plane, line = vertices[v, axis], vertices[v, across]
        if ends[0, plane, line] < 0:
            ends[0, plane, line] = v
        ends[1, plane, line] = v  # the cubes were visited in order, so the vertices of a line come in order too


@kernel
def _largest_in_planes(
    vertices: NDArray,
    across: int,
    along: int,
    ends: NDArray,
    millimetres: NDArray,
    hull: NDArray,
    points: NDArray,
    corner_in: NDArray,
) -> float:
    largest = 0.0
    for plane in range(ends.shape[1]):
        n = 0
        for side in range(2):  # Andrew's monotone chain, once for each side of the hull
            first = n
            for line in range(ends.shape[2]):
                v = ends[side, plane, line]
                if v >= 0:
                    while n - first > 1 and _turn(vertices, across, along, hull[n - 2], hull[n - 1], v, side) <= 0:
                        n -= 1
                    hull[n] = v
                    n += 1
        for k in range(n):
            corner_in[hull[k]] |= 1 << (across + along - 1)  # a bit for each of the three planes
            for axis in range(3):
                points[axis, k] = vertices[hull[k], axis] * millimetres[axis]
        square = _largest_squared_distance(points, n)
        largest = square if square > largest else largest
    return largest


@kernel
def _turn(vertices: NDArray, u: int, v: int, a: int, b: int, c: int, side: int) -> int:
    """Positive where the path a, b, c bulges outward at b."""
    to_b = vertices[b, u] - vertices[a, u], vertices[b, v] - vertices[a, v]
    to_c = vertices[c, u] - vertices[a, u], vertices[c, v] - vertices[a, v]
    return (to_b[0] * to_c[1] - to_b[1] * to_c[0]) * (1 - 2 * side)


@kernel_with(fastmath={"nnan", "nsz"})  # so that the maximum runs in vector registers
def _largest_squared_distance(points: NDArray, n: int) -> float:
    largest = 0.0
    for a in range(n):
        for b in range(a):
            dz, dy, dx = points[0, a] - points[0, b], points[1, a] - points[1, b], points[2, a] - points[2, b]
            square = dz * dz + dy * dy + dx * dx
            largest = square if square > largest else largest
    return largest

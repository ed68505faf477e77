"""Write imaging/families/cubes.json, the triangles of the 256 marching cubes. Run with PyRadiomics 3.0.1's Python.

PyRadiomics' triangles are found by measurement alone: list every way to draw a surface through one cube, ask the
installed package for that cube's area and volume, and keep the way that gives both.

Corner k of a cube is at (z, y, x) = the three bits of k, and bit k of the cube's number says that it is in the region.
A vertex is the middle of an edge, written as the digits z, y, x in half voxels.
"""

import itertools
import json
from pathlib import Path

import numpy as np
from radiomics import cShape

OUT = Path(__file__).parents[2] / "src/radstudy/imaging/families/cubes.json"
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))
SPACINGS = np.sqrt([[2.0, 3.0, 5.0], [11.0, 1.0, 7.0]])  # irrational, so that no areas agree by chance
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]  # all turn the same way


def outlines(cube, face):
    """The ways to draw the boundary on a face, as {from: to}. The first keeps diagonal region corners apart."""
    edges = [(a, b) for a, b in zip(face, face[1:] + face[:1], strict=True) if cube >> a & 1 != cube >> b & 1]
    middles = [tuple(CORNERS[a] + CORNERS[b]) for a, b in edges]
    entries = [k for k, (_, b) in enumerate(edges) if cube >> b & 1]
    turns = (1, -1) if len(edges) == 4 else (1,)
    return [{middles[k]: middles[(k + turn) % len(edges)] for k in entries} for turn in turns]


def loops(chosen_outlines):
    following = {start: end for outline in chosen_outlines for start, end in outline.items()}
    while following:
        loop = [min(following)]
        while (vertex := following.pop(loop[-1])) != loop[0]:
            loop.append(vertex)
        yield loop


def triangulations(loop):
    if len(loop) < 3:
        return [[]]
    return [
        [*before, (loop[0], loop[k], loop[-1]), *after]
        for k in range(1, len(loop) - 1)
        for before in triangulations(loop[: k + 1])
        for after in triangulations(loop[k:])
    ]


def surfaces(chosen_outlines):
    for pieces in itertools.product(*map(triangulations, loops(chosen_outlines))):
        yield [triangle for piece in pieces for triangle in piece]


def area_and_volume(surface, spacing):
    a, b, c = np.reshape(surface, (-1, 3, 3)).transpose(1, 0, 2) / 2 * spacing
    return np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2, (a * np.cross(b, c)).sum() / 6


def probed_surface(cube):
    mask = (cube >> np.arange(8) & 1).astype(np.int8).reshape(2, 2, 2)
    measured = [cShape.calculate_coefficients(mask, spacing)[:2] for spacing in SPACINGS]
    for chosen in itertools.product(*(outlines(cube, face) for face in FACES)):
        for surface in surfaces(chosen):
            if np.allclose([area_and_volume(surface, spacing) for spacing in SPACINGS], measured, rtol=0, atol=1e-11):
                return surface
    raise LookupError(f"No surface explains cube {cube}")


def sides_on_faces(surface):
    sides = [(triangle[k - 1], triangle[k]) for triangle in surface for k in range(3)]
    return sorted((a, b) for a, b in sides if any(p == q != 1 for p, q in zip(a, b, strict=True)))


def watertight_surface(cube, probed):
    """Every face keeps diagonal corners apart, so the two cubes that share it agree and leave no hole."""
    apart = [outlines(cube, face)[0] for face in FACES]
    boundary = sorted(side for outline in apart for side in outline.items())
    if sides_on_faces(probed) == boundary:
        return probed
    fitting = [surface for surface in surfaces(apart) if sides_on_faces(surface) == boundary]
    return min(fitting, key=lambda surface: round(area_and_volume(surface, 1.0)[0], 9))


def text(surface):
    return " ".join("".join(map(str, vertex)) for triangle in surface for vertex in triangle)


if __name__ == "__main__":
    probed = [probed_surface(cube) for cube in range(256)]
    closed = [watertight_surface(cube, surface) for cube, surface in enumerate(probed)]
    tables = {
        "about": "Written by tests/references/make_cubes.py, which explains the notation.",
        "pyradiomics": {cube: text(surface) for cube, surface in enumerate(probed)},
        "watertight": {cube: text(surface) for cube, surface in enumerate(closed) if surface != probed[cube]},
    }
    OUT.write_text(json.dumps(tables, indent=1) + "\n", encoding="utf-8")

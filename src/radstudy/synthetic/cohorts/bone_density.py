"""Synthetic adrenal adenomas from three scanners. Larger, denser, patchier ones go with a lower bone density."""

import numpy as np

from radstudy.synthetic.scene import Patient, Scene, either, measured

PATIENTS = 160
READ_TWICE = 30
SCANNERS = {"A": (0, 9), "B": (5, 13), "C": (-4, 11)}  # offset and noise, in Hounsfield units


def patient(random: np.random.Generator, index: int) -> Patient:
    large, dense, patchy, old = random.normal(size=4)
    scanner = list(SCANNERS)[index % len(SCANNERS)]
    offset, noise = SCANNERS[scanner]
    scene = Scene((52, 52, 32), (0.8, 0.8, 1.25), random)
    adenoma = scene.lump(float(np.clip(9.5 * np.exp(0.16 * large), 6, 14)))
    tissue = 8 + 9 * dense + 12 * np.exp(0.3 * patchy) * scene.texture(3)
    volumes = {"ct": scene.image(scene.fat() + offset, (adenoma, tissue + offset), noise=noise)}
    for reader in ("reader1", "reader2") if index < READ_TWICE else ("reader1",):
        volumes[reader] = scene.outline(adenoma, 0.25)
    density = 122 - 9 * large - 13 * dense - 9 * patchy - 15 * old + random.normal(0, 17)
    row = {
        "Scanner": scanner,
        "Bone density": measured(random, max(density, 35), 1),
        "Age": measured(random, np.clip(55 + 10 * old, 25, 85)),
        "Sex": either(random, 0.55, "female", "male"),
        "BMI": measured(random, random.normal(25, 3), 1, missing=0.03),
        "Cortisol": measured(random, random.lognormal(0.4 + 0.15 * large, 0.5), 2, missing=0.05),
        "Diabetes": either(random, 0.2),
    }
    return Patient(row, volumes)

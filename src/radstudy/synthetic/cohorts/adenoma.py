"""Synthetic adrenal nodules on three CT phases. A lipid-poor adenoma is larger, less dense and washes out faster."""

import numpy as np

from radstudy.synthetic.scene import Patient, Scene, either, measured

PATIENTS = 132
FIRST_CENTRE = 102
READ_AGAIN = 30


def patient(random: np.random.Generator, index: int) -> Patient:
    case = index % 2
    large, fatty, washout = random.normal(np.array([0.7, 1.1, 1.0]) * case)
    scene = Scene((44, 44, 26), (0.8, 0.8, 1.25), random)
    radius = float(np.clip(6.5 * np.exp(0.15 * large), 4.5, 11))
    nodule, fat = scene.lump(radius), scene.fat()
    unenhanced = 33 - 6 * fatty + 7 * scene.texture(3)
    uptake = random.normal(55, 10) * (1 + 0.15 * scene.texture(4))
    volumes = {}
    for phase, share in (("unenhanced", 0), ("arterial", 1), ("venous", 0.95 - 0.14 * washout)):
        volumes[phase] = scene.image(fat, (nodule, unenhanced + share * uptake), noise=11)
        for reading in ("reader1", "reader1_again", "reader2") if index < READ_AGAIN else ("reader1",):
            volumes[f"{phase}_{reading}"] = scene.outline(nodule, 0.25)
    row = {
        "Centre": "A" if index < FIRST_CENTRE else "B",
        "Diagnosis": "adenoma" if case else "hyperplasia",
        "Age": measured(random, np.clip(random.normal(53 - 6 * case, 10), 20, 80)),
        "Sex": either(random, 0.4 + 0.22 * case, "female", "male"),
        "BMI": measured(random, random.normal(25, 3), 1, missing=0.04),
        "Diameter": measured(random, 2 * radius + random.normal(0, 1.5)),
        "Side": either(random, 0.6, "left", "right"),
        "Hypertension": either(random, 0.7),
    }
    return Patient(row, volumes)

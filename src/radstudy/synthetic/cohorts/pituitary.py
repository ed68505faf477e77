"""Synthetic sellar cysts on three MR sequences. A cystic adenoma has a thicker wall and less even contents."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from radstudy.synthetic.scene import Patient, Scene, either, measured

PATIENTS = 140
EARLIER = 110  # the rest form the temporal hold-out
SIGNAL = {"t1": (420, 330, 430), "t2": (380, 760, 420), "t1c": (450, 330, 800)}  # surroundings, contents, wall


def patient(random: np.random.Generator, index: int) -> Patient:
    case = index % 2
    walled, uneven, bright = random.normal(np.array([0.9, 0.9, -0.6]) * case)
    scene = Scene((44, 44, 30), (0.9, 0.9, 1.2), random)
    cyst = scene.lump(random.uniform(6, 9.5))
    contents = cyst - 1.2 * np.exp(0.3 * walled)
    anatomy = 1 + 0.2 * scene.texture(7)
    volumes = {}
    for sequence, (around, inside, wall) in SIGNAL.items():
        gain = random.uniform(0.7, 1.4)
        fluid = (inside + 45 * bright) * (1 + 0.06 * np.exp(0.35 * uneven) * scene.texture(3))
        layers = (cyst, gain * wall), (contents, gain * fluid)
        volumes[sequence] = scene.image(gain * around * anatomy, *layers, noise=14 * gain)
    volumes["t2_mask"], volumes["t1c_mask"] = scene.outline(cyst), scene.outline(cyst)
    # The patient moved before T1, which has no outline of its own.
    moved = replace(volumes["t1"].geometry, origin=tuple(random.normal(0, 0.8, 3)))
    volumes["t1"] = replace(volumes["t1"], geometry=moved)
    day = index * 12 if index < EARLIER else 1470 + (index - EARLIER) * 11
    names = ("cyst", "adenoma")
    row = {
        "MR date": date(2016, 1, 4) + timedelta(days=day),
        "Diagnosis": names[case],
        "Fluid level": either(random, 0.06 + 0.26 * case),
        "Septation": either(random, 0.12 + 0.28 * case),
        "Off midline": either(random, 0.2 + 0.3 * case),
        "Intracystic nodule": either(random, 0.42 - 0.3 * case),
        "Shape": str(random.choice(["oval", "snowman", "lobulated"], p=[0.5, 0.3, 0.2] if case else [0.7, 0.2, 0.1])),
        "Age": measured(random, np.clip(random.normal(41, 13), 16, 78)),
        "Simulated reader 1": either(random, 0.70, names[case], names[1 - case]),
        "Simulated reader 2": either(random, 0.75, names[case], names[1 - case]),
    }
    return Patient(row, volumes)

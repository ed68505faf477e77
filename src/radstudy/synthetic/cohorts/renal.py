"""Synthetic renal masses on three CT phases. A fat-poor angiomyolipoma is denser, more even and enhances less."""

import numpy as np

from radstudy.synthetic.scene import Patient, Scene, either, measured

PATIENTS = 140
# For each phase: the share of the mass's peak enhancement, then the kidney and the aorta in Hounsfield units.
PHASES = {"unenhanced": (0, 33, 42), "corticomedullary": (1, 170, 270), "nephrographic": (0.7, 160, 140)}


def patient(random: np.random.Generator, index: int) -> Patient:
    case = int(index % 7 < 2)
    dense, uneven, enhancing = random.normal(np.array([1.5, -1.6, -0.8]) * case)
    scene = Scene((60, 44, 18), (0.9, 0.9, 2.0), random)
    radius = random.uniform(9, 13)
    mass, kidney, aorta = scene.lump(radius, (7, 0, 0)), scene.lump(15, (16, 9, 0)), scene.vessel(7, -18, -4)
    fat, bolus = scene.fat(), random.uniform(0.8, 1.2)
    unenhanced = 35 + 6 * dense + 4 * scene.texture(3)
    uptake = (85 + 18 * enhancing) * (1 + 0.2 * np.exp(0.3 * uneven) * scene.texture(4))
    volumes = {"mass": scene.outline(mass), "aorta": scene.outline(aorta - 2)}
    for phase, (share, cortex, blood) in PHASES.items():
        layers = (kidney, cortex), (aorta, 42 + bolus * (blood - 42)), (mass, unenhanced + bolus * share * uptake)
        volumes[phase] = scene.image(fat, *layers, noise=11)
    patterns = ("homogeneous", "heterogeneous")
    pattern = int(uneven + random.normal() > -0.7)
    row = {
        "Diagnosis": "angiomyolipoma" if case else "carcinoma",
        "Age": measured(random, np.clip(random.normal(59 - 8 * case, 12), 22, 85)),
        "Sex": either(random, 0.32 + 0.25 * case, "female", "male"),
        "Pseudocapsule": either(random, 0.5 - 0.3 * case),
        "Calcification": either(random, 0.1),
        "Enhancement": patterns[pattern],
        "Enhancement, second reading": either(random, 0.9, patterns[pattern], patterns[1 - pattern]),
        "Diameter": measured(random, 2 * radius + random.normal(0, 1)),
        "Diameter, second reading": measured(random, 2 * radius + random.normal(0, 1)),
    }
    return Patient(row, volumes)

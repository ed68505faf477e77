"""Synthetic adrenals that look normal on unenhanced CT. An overactive one is a little thicker, fattier and patchier."""

from datetime import date, timedelta

import numpy as np

from radstudy.synthetic.scene import Patient, Scene, either, measured

PATIENTS = 170
EARLIER = 120  # the rest form the temporal hold-out
READ_TWICE = 40


def patient(random: np.random.Generator, index: int) -> Patient:
    case = index % 2
    thick, fatty, patchy = random.normal(np.array([0.7, 0.8, 0.7]) * case)
    pixel = round(random.uniform(0.68, 0.82), 2)
    scene = Scene((56, 56, 32), (pixel, pixel, 1.25), random)
    gland = scene.gland(thickness=max(5.2 + 0.55 * thick, 3.8), height=random.uniform(24, 32))
    tissue = 32 - 5 * fatty + 9 * np.exp(0.25 * patchy) * scene.texture(3)
    volumes = {"ct": scene.image(scene.fat(), (gland, tissue), noise=random.uniform(9, 12))}
    volumes["reader1"] = scene.outline(gland)
    if index < READ_TWICE:
        volumes["reader2"] = scene.outline(gland)
    day = index * 9 if index < EARLIER else 1100 + (index - EARLIER) * 7
    row = {
        "CT date": date(2020, 1, 6) + timedelta(days=day),
        "Dominant side": "yes" if case else "no",
        "Age": measured(random, np.clip(random.normal(50, 11), 22, 78)),
        "Sex": either(random, 0.59, "male", "female"),
        "BMI": measured(random, random.normal(25.5, 3.2), 1, missing=0.03),
        "Systolic pressure": measured(random, random.normal(152, 17)),
        "Potassium": measured(random, max(random.normal(3.55 - 0.36 * case, 0.45), 2.1), 2),
        "Urinary aldosterone": measured(random, random.lognormal(2.6 + 0.36 * case, 0.5), 1, missing=0.06),
        "Uric acid": measured(random, max(random.normal(365 - 42 * case, 78), 150), missing=0.03),
        "Septal thickness": measured(random, random.normal(10.2 + 0.8 * case, 1.4), 1, missing=0.05),
        "Triglycerides": measured(random, random.lognormal(0.35, 0.45), 2, missing=0.04),
        "Smoker": either(random, 0.25),
    }
    return Patient(row, volumes)

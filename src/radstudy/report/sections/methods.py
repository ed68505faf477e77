"""The methods, written from what ran."""

import platform
from collections.abc import Iterator, Mapping
from importlib.metadata import version

import numpy as np

import radstudy
from radstudy.modelling.trained import Trained
from radstudy.report.document import Paragraph, Section, Strong, section
from radstudy.report.material import Material
from radstudy.report.wording import (
    constant,
    count,
    learner_name,
    model_name,
    model_title,
    percent,
    score_name,
    series,
)
from radstudy.study.checked import Scan
from radstudy.study.settings import Holdout

_LIBRARIES = {"NumPy": "numpy", "SciPy": "scipy", "scikit-learn": "scikit-learn", "Numba": "numba"}
_IMAGING_LIBRARIES = {"SimpleITK": "simpleitk", "PyWavelets": "pywavelets"}
_MODALITIES = {"ct": "CT", "mr": "MR", "pet": "PET"}


def methods(material: Material) -> Section | None:
    return section(
        "Methods",
        section("Patients and outcome", Paragraph(" ".join(_patients(material)))),
        section("Predictors", *_images(material), *_other_predictors(material)),
        section("Model development", *_models(material)),
        section("Statistical analysis", *map(Paragraph, material.evaluation.methods)),
        section("Software", Paragraph(_software(material))),
    )


def _patients(material: Material) -> Iterator[str]:
    study, (control, case) = material.study, material.classes
    if study.synthetic:
        yield "The cohort was synthetic."
    yield f"The outcome was “{study.patients.outcome}”: cases were “{case}”, and controls “{control}”."
    if not material.trained:
        return
    for name, holdout in study.holdout.items():
        yield f"The {name} hold-out was {_rule(holdout)}."
    if study.holdout:
        yield "Held-out patients took no part in any step of fitting, selection or tuning, nor in setting a cut-off."
    else:
        yield "No patients were held out."
    if study.patients.group:
        yield f"Rows with the same “{study.patients.group}” stayed on one side of every split."


def _rule(holdout: Holdout) -> str:
    if holdout.fraction:
        return f"a random {percent(holdout.fraction)} of the patients not otherwise held out, stratified by outcome"
    if holdout.values:
        return f"the patients whose “{holdout.column}” was {' or '.join(f'“{value}”' for value in holdout.values)}"
    limit = f"above {constant(holdout.after)}" if isinstance(holdout.after, float) else f"after {holdout.after}"
    return f"the patients whose “{holdout.column}” was {limit}"


def _images(material: Material) -> Iterator[Paragraph]:
    """Blocks with the same settings share their description."""
    described: dict[str, str] = {}
    for name, source in material.checked.require().sources.images.items():
        block, settings = material.study.images[name], source.settings.describe()
        sentences = [_scans(material.checked.scans[name])]
        if block.mask_from:
            sentences.append(
                f"Where it had no outline, that of {block.mask_from} was carried over by rigid registration."
            )
        if block.repeats:
            sentences.append(f"Repeated outlines ({series(block.repeats)}) served to measure agreement.")
        if block.measure_only:
            sentences.append("This region served only for derived measurements.")
        first = described.setdefault(settings, name)
        sentences.append(settings if first == name else f"Features were extracted as for {first}.")
        if source.features and not block.measure_only:
            sentences.append(f"This gave {count(len(source.features), 'feature')}.")
        kind = f"{_MODALITIES[block.modality]} images" if block.modality in _MODALITIES else "Images"
        yield Paragraph((Strong(f"{kind}{'' if name == block.modality else f' ({name})'}. "), " ".join(sentences)))


def _scans(scans: Mapping[str, Scan]) -> str:
    if all(scan.flat for scan in scans.values()):
        return "The images were two-dimensional."
    sides = np.sort([scan.spacing for scan in scans.values()], axis=1)
    shortest, longest = (
        " to ".join(dict.fromkeys(constant(x, 3) for x in (s.min(), s.max()))) for s in sides.T[[0, 2]]
    )
    return f"As stored, voxels measured {shortest} mm on their shortest side and {longest} mm on their longest."


def _other_predictors(material: Material) -> Iterator[Paragraph]:
    study, columns = material.study, material.checked.require().table.columns
    for name in material.checked.require().sources.tables:
        features = count(sum(column.source == name for column in columns), "feature")
        yield Paragraph((Strong(f"Table: {name}. "), f"{features}, extracted elsewhere, were read from a table."))
    if clinical := [column.name for column in columns if column.source == "clinical"]:
        yield Paragraph(
            (Strong("Clinical. "), f"The {'candidates' if material.trained else 'inputs'} were {series(clinical, 60)}.")
        )
    if study.derived:
        formulas = "; ".join(f"{name} = {formula}" for name, formula in study.derived.items())
        yield Paragraph((Strong("Derived columns. "), f"{formulas}."))


def _models(material: Material) -> Iterator[Paragraph]:
    if not material.trained:
        yield Paragraph("A saved model was applied as it stood. Nothing was refitted, and its cut-off was kept.")
        return
    yield Paragraph(f"The models followed the “{material.study.recipe}” recipe, with any changes in study.toml.")
    described: dict[tuple[str, ...], str] = {}
    for name, trained in material.trained.items():
        inputs = [_input_name(material, each) for each in material.study.plans[name].inputs]
        start = f"Its candidates were {series(filter(None, inputs))}. " if any(inputs) else ""
        first = described.setdefault(trained.methods, name)
        steps = (
            " ".join(dict.fromkeys(trained.methods))
            if first == name
            else f"It was fitted as the {model_name(first)} model was."
        )
        yield Paragraph((Strong(f"{model_title(name)} model. "), start + steps + _choice(trained)))
    for name, why in material.left_out.items():
        yield Paragraph((Strong(f"{model_title(name)} model. "), f"It was left out. {why}"))


def _choice(trained: Trained) -> str:
    if trained.same_as:
        return f" The {model_name(trained.same_as)} model was kept."
    if not trained.model.inputs:
        return " In the event no predictor was kept, so the model is a constant and no cut-off was estimated."
    return f" Learner kept: {learner_name(trained.chosen, capitalised=False)}." * (len(trained.candidates) > 1)


def _input_name(material: Material, name: str) -> str:
    """Empty for an input that this study lacks."""
    if name == "clinical":
        return "the clinical variables" if material.study.patients.clinical else ""
    if name in material.study.blocks:
        return f"the {name} features"
    return f"the {score_name(name)}" if name in material.models else ""


def _software(material: Material) -> str:
    libraries = _LIBRARIES | (_IMAGING_LIBRARIES if material.study.images else {})
    versions = series(f"{name} {version(package)}" for name, package in libraries.items())
    text = (
        f"The analysis ran in radstudy {radstudy.__version__} on Python {platform.python_version()}, with {versions}."
    )
    if material.trained:
        text += f" The random seed was {material.study.seed}. The file study.toml holds every setting."
    return text

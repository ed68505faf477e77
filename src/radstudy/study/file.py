"""Reads a study file, merged with its recipe, and writes one back."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError, looked_in, suggestion
from radstudy.base.settings import parse
from radstudy.imaging.settings import MODALITY_DEFAULTS, settings_for
from radstudy.modelling.plan import Plan
from radstudy.study import patterns
from radstudy.study.settings import FORMAT, ImageBlock, Study
from radstudy.study.settings.models import ModelBlock, expand, overridden

MAX_BYTES = 2**20

_RECIPES = resources.files("radstudy.study") / "recipes"


def recipe_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in _RECIPES.iterdir() if file.name.endswith(".toml"))


def read_recipe(name: object) -> dict[str, Any]:
    if name not in recipe_names():
        raise InputError(f"There is no recipe '{name}'. {suggestion(str(name), recipe_names())}")
    return tomllib.loads((_RECIPES / f"{name}.toml").read_text(encoding="utf-8"))


def recipe_plans(recipe: str, blocks: Sequence[str], models: Mapping[str, Any] | None = None) -> dict[str, Plan]:
    """A recipe's plans without a study file. `models` overrides it as [models.NAME] blocks do."""
    try:
        merged = _merged(read_recipe(recipe), {"models": dict(models or {})})["models"]
        return expand({name: parse(ModelBlock, block, f"models.{name}") for name, block in merged.items()}, blocks)
    except ValueError as error:
        raise InputError(str(error)) from None


def load_study(path: Path | str) -> Study:
    path = Path(path)
    given = _read_toml(path)
    if isinstance(version := given.get("format"), int | float) and version > FORMAT:
        raise InputError(
            f"{path.name} has format {version}, and this radstudy reads up to format {FORMAT}. Update radstudy."
        )
    recipe = read_recipe(given.get("recipe", "default"))
    try:
        merged = _merged(recipe, given)
    except ValueError as error:
        raise InputError(f"{path.name}: {error}") from None
    study = parse(Study, merged, path.name).located(path.resolve().parent)
    for modality in () if study.images else MODALITY_DEFAULTS:  # unused settings are checked all the same
        settings_for(modality, study.features, source=f"{path.name}: features")
    images = {
        name: _with_every_setting(block, study, recipe.get("features", {}), f"{path.name}: features of images.{name}")
        for name, block in study.images.items()
    }
    return study.model_copy(update={"images": images})


def study_toml(study: Study, folder: Path) -> str:
    """The study with every default filled in, as a file that is to stand in `folder`."""
    import tomlkit

    way_back = patterns.way(folder, study.folder)
    content = study.model_dump(exclude_none=True)
    for block in (content["patients"], *content["patients"]["join"], *content["tables"].values()):
        for file in block["table"]:
            file["path"] = patterns.under(way_back, file["path"])
    for block in content["images"].values():
        for holder in (block, *block["repeats"].values()):
            for key in holder.keys() & {"image", "mask"}:
                holder[key] = patterns.under(patterns.literal(way_back), holder[key])
    return tomlkit.dumps(_without_empty_tables(content))


def _read_toml(path: Path) -> dict[str, Any]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".csv", ".tsv", ".sav"):
        raise InputError(f'{path} is a table, not a study file. To write one for it: radstudy init "{path}"')
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name the study file, such as {path / 'study.toml'}.")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(
                f"{path} is over {MAX_BYTES >> 20} MiB, so it is no study file. `radstudy init` writes one."
            )
        text = data.decode("utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        raise InputError(
            f"The study file {path} does not exist{looked_in(path)}. Give its whole path, or go to its folder with cd. "
            "`radstudy init` writes a new one."
        ) from None
    except OSError as error:
        raise InputError(f"The study file {path} cannot be opened ({error.strerror}). Check its path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8, or let `radstudy init` write one.") from None
    except (ValueError, RecursionError) as error:
        number = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1].strip() if number else ""
        advice = (
            "In a path, write / and not \\." if "\\" in line else 'Put text in straight quotes, as in key = "text".'
        )
        raise InputError(f"{path.name} cannot be read: {error}. {advice}\n    {line:.200}".rstrip()) from None


def _merged(recipe: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    own, validation = given.get("models", {}), given.get("validation", {})
    if not (isinstance(own, dict) and all(isinstance(block, dict) for block in (validation, *own.values()))):
        raise ValueError("write a model's keys under [models.NAME], and the validation's under [validation].")
    models, usual = recipe.get("models", {}), recipe.get("validation", {})
    # A recipe's count of repeats means nothing for another method.
    same_method = validation.get("method") in (None, usual.get("method", "cv"))
    return given | {
        "models": {name: overridden(name, models.get(name, {}), own.get(name, {})) for name in models | own},
        "validation": usual | validation if same_method else validation,
    }


def _with_every_setting(block: ImageBlock, study: Study, base: dict[str, Any], source: str) -> ImageBlock:
    if block.parameters:
        from radstudy.imaging.parameters import read_parameter_file

        base = read_parameter_file(patterns.resolve(study.folder, block.parameters)).model_dump()
    settings = settings_for(block.modality, base, study.features, block.features, source=source)
    return block.model_copy(update={"features": settings.model_dump(mode="json"), "parameters": None})


def _without_empty_tables(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_without_empty_tables(item) for item in value]
    if isinstance(value, dict):
        # Feature settings stay whole: there, an empty value switches off what the recipe switched on.
        return {k: v if k == "features" else _without_empty_tables(v) for k, v in value.items() if v != {}}
    return value

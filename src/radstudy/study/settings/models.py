"""[models.NAME] blocks: how a study overrides its recipe's, and how they become plain plans."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from radstudy.base.errors import listing, suggestion
from radstudy.io.tables.options import as_list
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL

ALL_BLOCKS, FIRST_BLOCK, EACH_BLOCK = ALIASES = ("radiomics", "first", "block")
COMBINED = "combined"


class ModelBlock(Plan):
    """A plan whose inputs may still be aliases."""

    for_each: Literal["block"] | None = None
    skip: bool = False


def overridden(name: str, recipe: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The recipe's block with the study's keys laid over it, and then its `options.STEP.KEY` lines."""
    replaced = ("inputs", "steps", "learner") if given.get("choose") else ("choose",) if given.get("inputs") else ()
    block = {key: value for key, value in recipe.items() if key not in replaced} | dict(given)
    options = block.pop("options", {})
    if not isinstance(options, dict) or not all(isinstance(changes, dict) for changes in options.values()):
        raise ValueError(f"models.{name}.options: name a step and its key, as in options.stability.iterations = 100.")
    parts = {
        key: [dict(item) if isinstance(item, dict) else {"use": item} for item in as_list(block[key])]
        for key in ("steps", "learner")
        if key in block
    }
    for use, changes in options.items():
        found = [matches for items in parts.values() if (matches := [i for i in items if i.get("use") == use])]
        if not found:
            known = [str(item.get("use")) for items in parts.values() for item in items]
            raise ValueError(f"models.{name}.options: it has no step or learner '{use}'. {suggestion(use, known)}")
        for item in found[0]:  # where a step and a learner share a name, the step
            item.update(changes)
    return block | parts


def expand(models: Mapping[str, ModelBlock], blocks: Sequence[str]) -> dict[str, Plan]:
    """An alias that stands for nothing is kept as it is: the trainer then finds that input absent."""
    copies = {
        name: {f"{name}_{block}": block for block in blocks} if model.for_each else {name: ""}
        for name, model in models.items()
    }
    meanings = {name: (name,) for name in blocks} | {name: tuple(made) for name, made in copies.items()}
    meanings |= {copy: (copy,) for made in copies.values() for copy in made}
    meanings |= {CLINICAL: (CLINICAL,), ALL_BLOCKS: tuple(blocks), FIRST_BLOCK: tuple(blocks[:1])}
    plans = {}
    for name, model in models.items():
        if unknown := [other for other in model.choose if other not in meanings or other in (*blocks, *ALIASES)]:
            raise ValueError(f"models.{name}.choose: '{unknown[0]}' is not a model. {suggestion(unknown[0], models)}")
        if model.for_each and EACH_BLOCK not in model.inputs:
            raise ValueError(f'models.{name}: for_each needs "{EACH_BLOCK}" among the inputs.')
        for copy, block in () if model.skip else copies[name].items():
            if copy in plans:
                raise ValueError(f"two models would be called '{copy}'. Rename one.")
            plans[copy] = _plain(name, model, meanings | ({EACH_BLOCK: (block,)} if block else {}))
    if COMBINED in plans and [learner.use for learner in plans[COMBINED].learner] != ["logistic"]:
        raise ValueError(
            f'models.{COMBINED} must have learner = "logistic", so that it has a nomogram. '
            "Give a model with another learner a name of its own."
        )
    return _in_order(plans)


def _plain(name: str, model: ModelBlock, meanings: Mapping[str, tuple[str, ...]]) -> Plan:
    def spelt_out(names: Sequence[str]) -> tuple[str, ...]:
        if unknown := [other for other in names if other not in meanings]:
            raise ValueError(
                f"models.{name}: '{unknown[0]}' is neither a model nor a block of predictors. "
                + suggestion(unknown[0], meanings)
            )
        return tuple(dict.fromkeys(each for other in names for each in meanings[other] or [other]))

    steps = tuple(
        step.model_copy(update={"on": on})
        for step in model.steps
        for on in (spelt_out([step.on]) if step.on else [None])
    )
    fields = {key: getattr(model, key) for key in Plan.model_fields}
    return Plan(**fields | {"inputs": spelt_out(model.inputs), "choose": spelt_out(model.choose), "steps": steps})


def _in_order(plans: dict[str, Plan]) -> dict[str, Plan]:
    ordered: dict[str, Plan] = {}

    def place(name: str, users: tuple[str, ...]) -> None:
        if name in users:
            raise ValueError(f"the models {listing(users)} use one another in a circle. Take one out of the inputs.")
        if name in plans and name not in ordered:
            # Among inputs, "clinical" means the columns and not the model.
            for other in (*(each for each in plans[name].inputs if each != CLINICAL), *plans[name].choose):
                place(other, (*users, name))
            ordered[name] = plans[name]

    for name in plans:
        place(name, ())
    return ordered

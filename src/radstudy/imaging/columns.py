"""Which features the settings ask for, under which names and in which order.

A column is named {image}_{family}_{Feature}. A feature by direction adds more parts after that.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from radstudy.imaging.conventions import STANDARDS
from radstudy.imaging.families.names import NAMES
from radstudy.imaging.filters import filters_for
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.volume import Image

SHAPES = ("shape", "shape2D")
ALL_AXES = (0, 1, 2)

Wanted = dict[str, list[str]]
"""The features of one image, by family."""


@dataclass(frozen=True)
class Columns:
    shapes: Wanted
    images: dict[str, Wanted]

    @classmethod
    def of(cls, settings: FeatureSettings, axes: tuple[int, ...]) -> "Columns":
        """For an image with these axes."""
        families = _expanded(settings.families)
        shapes = _shapes({kind: families.pop(kind) for kind in SHAPES if kind in families}, settings, axes)
        names = [name for kind in filters_for(settings, axes).values() for name in kind.names]
        return cls(shapes, dict.fromkeys(names, families) if families else {})

    def narrowed(self, only: Collection[str]) -> "Columns":
        """The least that must be computed to get these columns."""
        stems = {tuple(name.split("_")[:3]) for name in only}

        def kept(image: str, wanted: Wanted) -> Wanted:
            chosen = {family: [name for name in wanted[family] if (image, family, name) in stems] for family in wanted}
            return {family: names for family, names in chosen.items() if names}

        images = {image: needed for image, wanted in self.images.items() if (needed := kept(image, wanted))}
        return Columns(kept("original", self.shapes), images)

    def __iter__(self) -> Iterator[str]:
        for image, wanted in (("original", self.shapes), *self.images.items()):
            for family, names in wanted.items():
                yield from (f"{image}_{family}_{name}" for name in names)


def feature_names(settings: FeatureSettings, flat: bool = False) -> list[str]:
    """The columns for a 3D image or, if `flat`, a 2D picture; those by direction aside."""
    return list(Columns.of(settings, (1, 2) if flat else ALL_AXES))


def axes_of(image: Image, settings: FeatureSettings) -> tuple[int, ...]:
    """The array axes that count as the image's dimensions."""
    if STANDARDS[settings.standard].dimensions_as_stored:
        return (1, 2) if image.picture else ALL_AXES
    return tuple(axis for axis in ALL_AXES if image.values.shape[axis] > 1)


def _expanded(entries: tuple[str, ...]) -> Wanted:
    families: Wanted = {}
    for entry in entries:
        family, _, name = entry.partition("_")
        chosen = families.setdefault(family, [])
        chosen += [each for each in ([name] if name else NAMES[family]) if each not in chosen]
    return families


def _shapes(asked: Wanted, settings: FeatureSettings, axes: tuple[int, ...]) -> Wanted:
    """A picture or a single slice has a 2D shape, which stands in for the 3D one."""
    if len(axes) == 3 and not settings.largest_slice:
        return {kind: names for kind, names in asked.items() if kind == "shape" or settings.force_2d}
    if "shape2D" in asked:
        return {"shape2D": asked["shape2D"]}
    if "shape" in settings.families and (
        settings.largest_slice or not STANDARDS[settings.standard].dimensions_as_stored
    ):
        return {"shape2D": list(NAMES["shape2D"])}
    return {}

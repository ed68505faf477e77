"""Reads parameters as they are written: in a YAML or JSON file, or as NAME:VALUE on the command line."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from radstudy.base.errors import InputError

_RANGES = ("resegmentRange", "keep_range", "keep_relative")  # lists, even of one number


def load_parameters(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"The parameter file {path} does not exist. Check its name.")
    if path.suffix.lower() != ".json":
        return _yaml(path.read_bytes(), str(path))
    try:
        return json.loads(path.read_bytes(), object_pairs_hook=lambda pairs: _each_once(pairs, str(path)))
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from None


def parse_settings(texts: Sequence[str]) -> dict[str, Any]:
    """Settings typed as NAME:VALUE, with commas between the items of a list."""
    pairs = []
    for text in texts:
        name, _, value = (part.strip() for part in text.partition(":"))
        if not value:
            raise InputError(f"The setting '{text}' has no value. Write it as NAME:VALUE, such as binWidth:10.")
        listed = ("," in value or name in _RANGES) and value != "None" and not value.startswith(("[", "{"))
        pairs.append((name, _yaml(f"[{value}]" if listed else value, f"'{text}'")))
    return _each_once(pairs, "The settings")


def _yaml(text: str | bytes, source: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            written = list(node.value)  # before any "<<" is merged in, whose keys may be overridden
            mapping = super().construct_mapping(node, deep=True)
            own = (pair for pair in written if pair in node.value)
            _each_once(((self.construct_object(key), self.construct_object(value)) for key, value in own), source)
            return mapping

    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML in UTF-8: {error}") from None


def _each_once(pairs: Iterable[tuple[Any, Any]], source: str) -> dict[Any, Any]:
    """YAML and JSON keep only the last of a repeated key, which would drop settings without a word."""
    mapping: dict[Any, Any] = {}
    for key, value in pairs:
        if mapping.setdefault(key, value) is not value and mapping[key] != value:
            raise InputError(f"{source}: '{key}' is given twice, with different values. Give it once.")
    return mapping

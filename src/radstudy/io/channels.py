"""Gets one grey volume from a file that holds several volumes, or colour."""

from numpy.typing import NDArray

from radstudy.base.errors import InputError


def volume_index(count: int, volume: int | None, source: str) -> int:
    if volume is None and count > 1:
        raise InputError(f"{source} holds {count} volumes. Choose one by setting volume to a number from 1 to {count}.")
    if volume is not None and not 1 <= volume <= count:
        raise InputError(f"{source} has no volume {volume}. It holds {count}, numbered from 1.")
    return (volume or 1) - 1


def grey(colours: NDArray, source: str) -> NDArray:
    """The grey levels of an image that is only stored as colour."""
    red = colours[..., 0]
    if (colours[..., 1] != red).any() or (colours[..., 2] != red).any():
        raise InputError(
            f"{source} is in colour, and features need one grey level for each pixel. Export it in grey, without "
            "coloured marks or overlays, or choose one channel and save that."
        )
    return red

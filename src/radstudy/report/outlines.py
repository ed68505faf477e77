"""A region's outline on its image, as a small picture."""

import io

import numpy as np
from PIL import Image

from radstudy.study.images.thumbnail import Thumbnail

_ZOOM = 2
_OUTLINE = (255, 176, 0)


def outline_png(thumbnail: Thumbnail) -> bytes:
    """Enlarged, so that the line is thinner than a pixel of the image."""
    grey = thumbnail.grey.repeat(_ZOOM, 0).repeat(_ZOOM, 1)
    inside = thumbnail.inside.repeat(_ZOOM, 0).repeat(_ZOOM, 1)
    around = np.pad(inside, 1)
    edge = inside & ~(around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:])
    # A palette of 128 greys and one colour keeps a page of a thousand pictures small.
    picture = Image.fromarray(np.where(edge, 128, grey // 2).astype(np.uint8))
    picture.putpalette([*np.repeat(np.arange(0, 256, 2), 3).tolist(), *_OUTLINE])
    png = io.BytesIO()
    picture.save(png, "PNG")
    return png.getvalue()

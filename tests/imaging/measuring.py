from radstudy.imaging.extraction import extract_region
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.masks import from_memory

EVERY_FILTER = ["original", "wavelet", "log", "square", "squareroot", "logarithm", "exponential", "gradient"]


def measure(values, inside, voxel=(0.8, 0.7, 2.1), only=None, **settings):
    return extract_region(*from_memory(values, inside, spacing=voxel), FeatureSettings(**settings), only)

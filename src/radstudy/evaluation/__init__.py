"""Hold-outs, resampling, performance and comparisons."""

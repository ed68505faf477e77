"""Each patient's images and masks: found, measured and cached."""

"""Turns one image and one mask into radiomic features."""

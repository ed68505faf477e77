"""The Python interface; the package root exports it."""

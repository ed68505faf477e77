"""Figures. Each is a function from computed values to a matplotlib figure; `style.render` turns it into files."""

"""Model files, and how their columns are worked out for new patients."""

"""Synthetic cohorts for the demos."""

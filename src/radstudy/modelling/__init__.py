"""Fits models to training patients. Nothing here can reach a held-out patient."""

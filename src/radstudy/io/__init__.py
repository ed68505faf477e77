"""Reads images, masks and spreadsheets as users have them."""

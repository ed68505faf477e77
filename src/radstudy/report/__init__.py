"""Draws and writes what evaluation computed."""

"""What every layer shares: errors, settings, seeds, progress, workers and the compile policy."""

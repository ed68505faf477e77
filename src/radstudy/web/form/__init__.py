"""The set-up form: what it offers, what it shows of a study file, and how its answers go back into the file."""

"""The study file, the recipes and the cohort that they describe."""

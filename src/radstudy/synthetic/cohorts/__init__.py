"""One synthetic cohort for each paper: a module with `PATIENTS` and `patient`, beside its study file."""

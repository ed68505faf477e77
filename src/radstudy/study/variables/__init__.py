"""What is known about the patients: predictors, and the columns that only describe them."""

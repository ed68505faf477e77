"""Who is in a study: the tables' rows and ids, the outcome and the hold-outs."""

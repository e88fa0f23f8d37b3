"""Results in plain words, which say no more than the data show."""

"""Reading across the kinds of entry: the one search, `show` and `why`."""

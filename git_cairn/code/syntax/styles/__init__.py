"""For each family of languages, the spellings between which formatters choose."""

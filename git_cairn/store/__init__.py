"""One repository's ledgers, index and views, opened together for the capabilities to use."""

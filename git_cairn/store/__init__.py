"""One repository's ledgers, index, links and views, and the rules that all entries share."""

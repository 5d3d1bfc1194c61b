"""One repository's ledgers, index, links and views, and the rules that entries of every kind share."""

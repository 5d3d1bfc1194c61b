"""The store seen as a whole: its topics, its timeline and the graph of its relations."""

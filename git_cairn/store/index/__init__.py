"""The disposable SQLite file, kept level with the ledgers."""

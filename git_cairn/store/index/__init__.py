"""The disposable SQLite file, kept up to date with the ledgers."""

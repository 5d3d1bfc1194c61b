"""The GitHub Action: all that `action.yml` does once the package is installed."""

name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      matrix:
        python: ["3.11", "3.13"]
    # Debian has Chromium as a package, and the tests make network and mount namespaces.
    container:
      image: python:${{ matrix.python }}-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the sync simulation runs the last release from the history
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: |
          git config --global --add safe.directory "$PWD"
          bash .ci/run

  other-systems:
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # With CI unset, a test that needs a Linux program or a browser is skipped and does not fail.
      # On Windows, so is each test marked `posix`.
      - shell: bash
        run: |
          python -m pip install --quiet uv
          unset CI
          uv run python -m pytest -n auto --dist worksteal
        env:
          PYTHONUTF8: "1"

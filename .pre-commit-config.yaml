# This project runs its own hooks from the checkout. `tests/run` makes .venv; then run `.venv/bin/pre-commit install`.
minimum_pre_commit_version: 3.2.0
default_install_hook_types: [pre-commit, post-commit, post-merge, pre-push]
default_stages: [pre-commit]
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --check
        language: system
        types: [python]
      - id: cairn-drift
        name: "cairn: memories that this commit makes stale"
        entry: .venv/bin/git-cairn hook pre-commit
        language: system
        always_run: true
        pass_filenames: false
        verbose: true
      - id: cairn-post-commit
        name: "cairn: give waiting memories their commit"
        entry: .venv/bin/git-cairn hook post-commit
        language: system
        stages: [post-commit]
        always_run: true
        pass_filenames: false
      - id: cairn-post-merge
        name: "cairn: memories that this merge makes stale"
        entry: .venv/bin/git-cairn hook post-merge
        language: system
        stages: [post-merge]
        always_run: true
        pass_filenames: false
        verbose: true
      - id: cairn-pre-push
        name: "cairn: publish memories"
        entry: .venv/bin/git-cairn hook pre-push
        language: system
        stages: [pre-push]
        always_run: true
        pass_filenames: false

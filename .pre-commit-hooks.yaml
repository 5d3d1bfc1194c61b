# Hooks for the pre-commit framework: see docs/drift.md.
# The framework hides what a passing hook prints unless it is verbose.

- id: cairn-drift
  name: "cairn: memories that this commit makes stale"
  description: Names them, and lets the commit through unless cairn.drift.block is set.
  entry: git-cairn hook pre-commit
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: cairn-drift-strict
  name: "cairn: no memory is left stale"
  description: Fails until each memory that this commit makes stale is confirmed, revised or forgotten.
  entry: git-cairn hook pre-commit --strict
  language: python
  stages: [pre-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: cairn-post-commit
  name: "cairn: give waiting memories their commit"
  description: Ties the memories that were written for this commit to it.
  entry: git-cairn hook post-commit
  language: python
  stages: [post-commit]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: cairn-post-checkout
  name: "cairn: memories that this checkout makes stale"
  description: Names them after a switch of branch.
  entry: git-cairn hook post-checkout
  language: python
  stages: [post-checkout]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: cairn-post-merge
  name: "cairn: memories that this merge makes stale"
  description: Names them after a merge or a pull.
  entry: git-cairn hook post-merge
  language: python
  stages: [post-merge]
  always_run: true
  pass_filenames: false
  verbose: true
  minimum_pre_commit_version: 3.2.0

- id: cairn-post-rewrite
  name: "cairn: follow rewritten commits"
  description: Keeps memories with their commits through an amend or a rebase.
  entry: git-cairn hook post-rewrite
  language: python
  stages: [post-rewrite]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

- id: cairn-pre-push
  name: "cairn: publish memories"
  description: Publishes the memories of what is pushed, in the background.
  entry: git-cairn hook pre-push
  language: python
  stages: [pre-push]
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: 3.2.0

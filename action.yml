name: git cairn
description: Show on a pull request which of the project's memories it makes stale, and what it teaches.
branding:
  icon: layers
  color: gray-dark

inputs:
  token:
    description: Fetches, comments (pull-requests write) and publishes a merge (contents write).
    default: ${{ github.token }}
  fail-on-drift:
    description: Set it to outdated to fail the step if the pull request makes a memory untrue, or to true if it changes the code of any.
    default: "false"
  max-size:
    description: The most bytes in the comment, from 1000 to 65536.
    default: "65536"
  comment:
    description: Set it to false for the job summary and the annotations only.
    default: "true"
  comment-author:
    description: The login under which the token comments, such as my-app[bot]. Only a GitHub App's token needs it.
    default: ""
  python:
    description: A Python of 3.11 or later.
    default: python3

outputs:
  outdated:
    description: How many memories the pull request makes outdated.
    value: ${{ steps.cairn.outputs.outdated }}
  doubtful:
    description: How many memories it makes doubtful.
    value: ${{ steps.cairn.outputs.doubtful }}
  stale:
    description: How many memories it makes stale, by changing their code, whether or not they still hold.
    value: ${{ steps.cairn.outputs.stale }}
  added:
    description: How many memories it adds.
    value: ${{ steps.cairn.outputs.added }}
  revised:
    description: How many memories it revises.
    value: ${{ steps.cairn.outputs.revised }}
  forgotten:
    description: How many memories it forgets.
    value: ${{ steps.cairn.outputs.forgotten }}
  related:
    description: How many memories about its code are still valid.
    value: ${{ steps.cairn.outputs.related }}
  handoffs:
    description: How many handoffs its branch has.
    value: ${{ steps.cairn.outputs.handoffs }}
  sessions:
    description: How many published conversations made its commits.
    value: ${{ steps.cairn.outputs.sessions }}
  stranded:
    description: How many memories it strands, if it was closed unmerged.
    value: ${{ steps.cairn.outputs.stranded }}
  comment-url:
    description: The address of the comment, if there is one.
    value: ${{ steps.cairn.outputs.comment-url }}

runs:
  using: composite
  steps:
    # Python starts outside the workspace and with -I, so that no file of the pull request can be imported.
    - name: Install git cairn
      shell: bash
      env:
        PYTHON: ${{ inputs.python }}
      run: |
        cd "$RUNNER_TEMP"
        "$PYTHON" -I -m venv git-cairn
        install=(git-cairn/bin/python -I -m pip install --quiet --disable-pip-version-check --no-compile)
        "${install[@]}" --no-deps "$GITHUB_ACTION_PATH"
        git-cairn/bin/python -I -m git_cairn.review.action.requirements > git-cairn/requirements.txt
        "${install[@]}" --no-warn-conflicts --requirement git-cairn/requirements.txt

    - name: Review the pull request
      id: cairn
      shell: bash
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_FAIL_ON_DRIFT: ${{ inputs.fail-on-drift }}
        INPUT_MAX_SIZE: ${{ inputs.max-size }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_AUTHOR: ${{ inputs.comment-author }}
      run: |
        "$RUNNER_TEMP/git-cairn/bin/python" -I -m git_cairn action

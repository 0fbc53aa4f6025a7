# Tells the workflow "Review" that a pull request has changed. A pull request runs its own copy of this file, so it has no
# secret and no right, and does nothing. If it is edited or removed, the review only fails to start.
name: Review request
# "Review" finds the pull request by this title.
run-name: Pull request ${{ github.event.pull_request.number || 'in the merge queue' }}

on:
  pull_request:
    types: [opened, synchronize, reopened, edited, ready_for_review]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  merge_group:

permissions: {}

jobs:
  request:
    name: Ask for the review
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: "true"

# Reviews each pull request, and publishes the status "review-gate". Make that a required check.
#
# GitHub runs this file from the default branch, and each job checks out only that branch. A pull request is read as
# data, and nothing in it is run. The secrets are in an environment that no other branch may use.
name: Review

on: # zizmor: ignore[dangerous-triggers] No job checks out or runs anything of the pull request.
  workflow_run:
    workflows: [Review request]
    types: [completed]
  issue_comment:
    types: [created]
  push:
    branches: [{{branch}}]

permissions: {}

# A pull request's runs take turns. Each reads all that is new, so it does no harm that only the newest one waits.
concurrency: >-
  ${{ github.event.workflow_run.event != 'merge_group' && github.event.workflow_run.display_title
  || contains(github.event.comment.body, '/review') && github.event.sender.type != 'Bot'
  && format('Pull request {0}', github.event.issue.number) || github.run_id }}

jobs:
  gate:
    name: Record decisions, and judge
    if: >-
      github.event.workflow_run
      || github.event.issue.pull_request && contains(github.event.comment.body, '/review') && github.event.sender.type != 'Bot'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: review-report
    permissions:
      contents: write # for the ledger branch
      pull-requests: write # for the comments
      statuses: write # for the verdict
    outputs:
      ticket: ${{ steps.ci.outputs.ticket }}
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: 22, package-manager-cache: false }
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: false }
      - run: bash .review-report/install.sh "$RUNNER_TEMP/tool" && echo "$RUNNER_TEMP/tool/bin" >> "$GITHUB_PATH"
      - id: ci
        run: review-report ci
        env:
          GITHUB_TOKEN: ${{ github.token }}
          REVIEW_REPORT_CI_KEY: ${{ secrets.REVIEW_REPORT_CI_KEY }}

  review:
    name: Ask the agent
    needs: gate
    if: needs.gate.outputs.ticket
    runs-on: ubuntu-latest
    timeout-minutes: 60
    environment: review-report
    permissions:
      contents: read
      pull-requests: read # for its title and description
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: 22, package-manager-cache: false }
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: false }
      - run: bash .review-report/install.sh "$RUNNER_TEMP/tool" && echo "$RUNNER_TEMP/tool/bin" >> "$GITHUB_PATH"
      - run: {{installAgent}}
      - run: review-report ci --review "$RUNNER_TEMP/answer"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          REVIEW_REPORT_TICKET: ${{ needs.gate.outputs.ticket }}
          {{modelKey}}: ${{ secrets.{{modelKey}} }}
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: answer
          path: ${{ runner.temp }}/answer
          overwrite: true
          retention-days: 1

  record:
    name: Record the review, and judge
    needs: [gate, review]
    if: always() && needs.gate.outputs.ticket
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: review-report
    permissions:
      contents: write # for the ledger branch
      pull-requests: write # for the comments
      statuses: write # for the verdict
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: 22, package-manager-cache: false }
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: false }
      - run: bash .review-report/install.sh "$RUNNER_TEMP/tool" && echo "$RUNNER_TEMP/tool/bin" >> "$GITHUB_PATH"
      # With no answer, the last step says so on the pull request.
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true
        with:
          name: answer
          path: ${{ runner.temp }}
      - run: review-report ci --record "$RUNNER_TEMP/answer"
        env:
          GITHUB_TOKEN: ${{ github.token }}
          REVIEW_REPORT_TICKET: ${{ needs.gate.outputs.ticket }}
          REVIEW_REPORT_CI_KEY: ${{ secrets.REVIEW_REPORT_CI_KEY }}

  prove:
    name: Prove what has landed
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: 22, package-manager-cache: false }
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { fetch-depth: 0, persist-credentials: false }
      - run: bash .review-report/install.sh "$RUNNER_TEMP/tool" && echo "$RUNNER_TEMP/tool/bin" >> "$GITHUB_PATH"
      - run: review-report ci
        env:
          GITHUB_TOKEN: ${{ github.token }}

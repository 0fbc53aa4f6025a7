# Fails a pull request whose code is not the code that was reviewed. Make "review-gate" a required check.
#
# It runs the release that is pinned in .review-report/. To upgrade, install the new release, run
# `review-report init --upgrade`, and merge that like any other change.
#
# To see the default branch's open findings in code scanning, uncomment the lines that have an arrow.
name: Review gate

on:
  pull_request:
    # A new base only fires "edited". Skip no edit: a skipped job counts as a pass.
    types: [opened, synchronize, reopened, edited]
  merge_group:
  #> push:
  #>   branches: [{{branch}}]

permissions:
  contents: read
# One run at a time, so that the newest writes the comment last.
concurrency: review-gate-${{ github.event.pull_request.number || github.ref }}

defaults:
  run:
    shell: bash

jobs:
  review-gate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      # One of GitHub's stacks lands on the stack's base. The branch below a pull request is its author's own.
      TARGET: ${{ github.event.pull_request.stack.base.ref || github.base_ref || github.event.merge_group.base_ref || github.ref }}
      DEFAULT: ${{ github.event.repository.default_branch }}
      # In a merge queue, a change lands on the one ahead of it.
      BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.event.pull_request.stack.base.ref || github.base_ref) }}
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha || github.sha }}
    # GitHub keeps a check by its name and commit, but the verdict depends on the target. So only the default branch's
    # is "review-gate", and any other is "review-gate (refs/heads/BRANCH)".
    name: >-
      ${{ (github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.stack.base.ref || github.base_ref || github.ref_name))
      == format('refs/heads/{0}', github.event.repository.default_branch) && 'review-gate' || format('review-gate ({0})',
      github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.stack.base.ref || github.base_ref || github.ref_name)) }}
    permissions:
      contents: read
      pull-requests: write # for the comment
      #> security-events: write
      #> actions: read # the upload asks for its own run
    steps:
      # Before the checkout, so that nothing in the change can steer it.
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: 22

      # Every branch with its history, which brings the base and any ledger branch.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ env.HEAD }}
          fetch-depth: 0

      # The comparison in the job's name ignores letter case, so a pass into "Main" would stand for one into "main".
      - name: Make sure that the target is no other branch's double
        run: |
          branch="${TARGET#refs/heads/}"
          alike=$(git for-each-ref --format='%(refname:lstrip=3)' refs/remotes/origin | grep -ciFx -- "$branch" || true)
          if [ "$branch" != "$DEFAULT" ] && [ "$alike" -gt 1 ]; then
            echo "Another branch differs from $branch only in letter case. Rename one of them, and run this job again."
            exit 1
          fi

      - name: Install the pinned review-report
        run: |
          tool="$RUNNER_TEMP/review-report"
          # The tool comes from the branch that the change merges into, so a change cannot swap its own gate.
          # Only the change that adopts it, when no such branch has a pin yet, brings its own.
          for from in "refs/remotes/origin/${TARGET#refs/heads/}" "refs/remotes/origin/$DEFAULT" "$HEAD"; do
            pin=$(git ls-tree --name-only "$from" -- .review-report/package.tgz .review-report/package.txt)
            [ -z "$pin" ] || break
          done
          mkdir -p "$tool"
          case "$pin" in
            .review-report/package.tgz)
              package=./package.tgz
              git cat-file blob "$from:$pin" > "$tool/$package" ;;
            .review-report/package.txt)
              package=$(git cat-file blob "$from:$pin" | tr -d '\r') ;;
            *)
              echo "The folder .review-report must hold one pin. Run 'review-report init --upgrade', and commit it."
              exit 1 ;;
          esac
          echo "Installing $pin as it is in $from."
          (cd "$tool" && npm install --global --prefix . --install-links --allow-git=root --allow-remote=root \
            --no-audit --no-fund -- "$package")
          echo "$tool/bin" >> "$GITHUB_PATH"

      - name: Fetch the anchors
        # Exit 7 is two reports for one review, somewhere in the ledger. The check decides whether they matter here.
        run: review-report sync --no-push --remote origin || [ $? -eq 7 ]

      - name: Check that every changed file was reviewed
        if: github.event_name != 'push'
        run: |
          review-report check --base "$BASE" --head "$HEAD" --format markdown 2> /dev/null \
            | tee "$RUNNER_TEMP/review-gate.md" >> "$GITHUB_STEP_SUMMARY" || true
          review-report check --base "$BASE" --head "$HEAD" --format github

      - name: Keep one comment up to date
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARK: "<!-- review-report:gate -->"
        run: |
          body="$RUNNER_TEMP/review-gate.md"
          # An earlier verdict must not stand when this run has none.
          [ -s "$body" ] || printf '## Review gate: could not check\n\nThe log of the job says why.\n\n%s\n' "$MARK" > "$body"
          issues="repos/$GITHUB_REPOSITORY/issues"
          post() {
            ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains(env.MARK))) | .id'
            ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours") || return
            if [ -n "$ids" ]; then
              gh api --silent --method PATCH "$issues/comments/${ids%%$'\n'*}" --field "body=@$body"
            else
              gh api --silent --method POST "$issues/$NUMBER/comments" --field "body=@$body"
            fi
          }
          post || echo "No comment was posted: a fork's token, for one, can only read. The job's summary has the same text."

      #> - name: Export the open findings
      #>   if: github.event_name == 'push'
      #>   run: review-report export --format sarif --open > "$RUNNER_TEMP/findings.sarif"
      #> - uses: github/codeql-action/upload-sarif@v4
      #>   if: github.event_name == 'push'
      #>   with:
      #>     sarif_file: ${{ runner.temp }}/findings.sarif
      #>     category: review-report

# Fails a pull request whose code is not the code that was reviewed. Make it a required check.
#
# review-report is not on the npm registry. Set the repository variable REVIEW_REPORT_PACKAGE to a
# source that cannot change under you:
#   git+https://HOST/OWNER/review-report.git#COMMIT   (the full commit id)
#   https://HOST/PATH/review-report-VERSION.tgz       (a file from `npm pack`)
#
# To let a dependency bot through, list it under "exempt" in .review-report.json.
name: Review gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  review-gate:
    runs-on: ubuntu-latest
    env:
      BASE: refs/remotes/origin/${{ github.base_ref }}
      HEAD: ${{ github.event.pull_request.head.sha }}
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      # Before the checkout, so that nothing in the pull request can steer the install.
      - name: Install review-report
        env:
          PACKAGE: ${{ vars.REVIEW_REPORT_PACKAGE }}
        run: |
          if [[ ! "$PACKAGE" =~ (#[0-9a-f]{40,64}|[0-9]\.tgz)$ ]]; then
            echo "::error::Set the repository variable REVIEW_REPORT_PACKAGE to a pinned source. The top of this workflow says how."
            exit 1
          fi
          npm install --global --install-links --allow-git=root --allow-remote=root "$PACKAGE"

      # Every branch with its history, which brings the base and any ledger branch.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0

      - name: Fetch the anchors
        # Exit 7 is a fork somewhere in the ledger. The check decides whether it concerns this change.
        run: review-report sync --no-push --remote origin || [ $? -eq 7 ]

      - name: Check that every changed file was reviewed
        run: |
          review-report check --base "$BASE" --head "$HEAD" --format markdown >> "$GITHUB_STEP_SUMMARY" || true
          review-report check --base "$BASE" --head "$HEAD" --format github

#!/usr/bin/env bash
# Installs the pinned review-report into the folder that is named. The review's jobs run this from the default branch, so
# no pull request can choose the program that holds the keys.
set -euo pipefail
tool=$1
from=HEAD
pin=$(git ls-tree --name-only "$from" -- .review-report/package.sha256 .review-report/package.tgz .review-report/package.txt)
{{install}}

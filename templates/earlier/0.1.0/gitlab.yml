# Fails a merge request whose code is not the code that was reviewed. Switch on "Pipelines must succeed".
#
# It runs the release that is pinned in .review-report/. To upgrade, install the new release, run
# `review-report init --upgrade`, and merge that like any other change.
.review-report:
  stage: "{{stage}}"
  needs: []
  image: node:22
  inherit:
    default: [tags]
  artifacts:
    when: always
    reports:
      codequality: gl-review-report.json

review-gate:
  extends: .review-report
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    GIT_STRATEGY: clone
  script:
    - |
      # A fork's pipeline runs in the fork, but the base and the anchors are the target project's.
      git remote set-url origin "${CI_REPOSITORY_URL%"$CI_PROJECT_PATH.git"}$CI_MERGE_REQUEST_PROJECT_PATH.git"
      git fetch --quiet --prune origin "+refs/heads/*:refs/remotes/origin/*"
      TARGET="$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      DEFAULT=$(git ls-remote --symref origin HEAD | sed -n 's|^ref: refs/heads/\(.*\)\tHEAD$|\1|p')
      BASE="origin/$TARGET"
      HEAD="${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-$CI_COMMIT_SHA}"
      # In a merge train, a change lands on the one ahead of it.
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = merge_train ]; then
        BASE="$CI_MERGE_REQUEST_TARGET_BRANCH_SHA"
        HEAD="$CI_COMMIT_SHA"
      fi
      git checkout --quiet --detach "$HEAD"
    - |
      tool=$(mktemp -d)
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
      export PATH="$tool/bin:$PATH"
    # Exit 7 is two reports for one review, somewhere in the ledger. The check decides whether they matter here.
    - review-report sync --no-push --remote origin || [ $? -eq 7 ]
    - review-report check --base "$BASE" --head "$HEAD" --format gitlab > "$tool/report.json" 2> /dev/null || true
    - mv -T "$tool/report.json" gl-review-report.json
    - review-report check --base "$BASE" --head "$HEAD"

# A merge request shows how its report differs from the target branch's, and nothing when that has none.
review-gate-baseline:
  extends: .review-report
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo "[]" > gl-review-report.json

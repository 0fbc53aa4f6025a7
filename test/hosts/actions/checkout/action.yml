name: checkout
description: Takes up the job's permissions, and fetches every branch with them.
inputs:
  fetch-depth: { description: As in the real action }
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        token=$(cat "$STAND_IN_TOKEN_FILE")
        curl --silent --fail --header "Authorization: token $token" --data "{\"job\": \"$GITHUB_JOB\"}" "$GITHUB_API_URL/job"
        git init --quiet .
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
        git -c "http.extraheader=Authorization: token $token" fetch --quiet origin "+refs/heads/*:refs/remotes/origin/*" "$STAND_IN_COMMIT"
        git checkout --quiet -B "${GITHUB_REF##*/}" "$STAND_IN_COMMIT"

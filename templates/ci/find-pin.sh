# The tool comes from the branch that the change merges into, so a change cannot swap its own gate.
# Only the change that adopts it, when no such branch has a pin yet, brings its own.
for from in "refs/remotes/origin/${TARGET#refs/heads/}" "refs/remotes/origin/$DEFAULT" "$HEAD"; do
  pin=$(git ls-tree --name-only "$from" -- .review-report/package.sha256 .review-report/package.tgz .review-report/package.txt)
  [ -z "$pin" ] || break
done

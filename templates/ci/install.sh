# Installs the pin $pin, as the commit $from has it, into the folder $tool.
mkdir -p "$tool"
case "$pin" in
  .review-report/package.sha256)
    # Anyone can push to the branch that holds the copy, so only its hash vouches for it.
    named=$(git cat-file blob "$from:$pin" | tr -d '\r')
    package=./package.tgz
    if ! git cat-file blob "refs/remotes/origin/${named##* }" > "$tool/$package"; then
      echo "The pinned copy is not published. Run 'review-report sync' in the clone that pinned it, and run this job again."
      exit 1
    fi
    if [ "$(sha256sum < "$tool/$package" | cut -d ' ' -f 1)" != "${named%% *}" ]; then
      echo "The pinned copy differs from its hash. Put it back with 'review-report sync && review-report init && review-report sync', and run this job again."
      exit 1
    fi ;;
  .review-report/package.tgz)
    package=./package.tgz
    git cat-file blob "$from:$pin" > "$tool/$package" ;;
  .review-report/package.txt)
    package=$(git cat-file blob "$from:$pin" | tr -d '\r') ;;
  *)
    echo "The folder .review-report must hold one pin. Run 'review-report init --pull-requests --upgrade', and commit it."
    exit 1 ;;
esac
echo "Installing $pin as it is in $from."
(cd "$tool" && npm install --global --prefix . --install-links --allow-git=root --allow-remote=root \
  --no-audit --no-fund -- "$package")

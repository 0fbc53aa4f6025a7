#!/bin/sh
# A job's npm. It installs each pinned copy once with the real one, and in place of an agent the stand-in.
set -e
case "$*" in
  *@anthropic-ai/claude-code@*)
    program="$(dirname "$(command -v review-report)")/claude"
    printf '#!/bin/sh\nexec %s\n' "$AGENT" > "$program"
    chmod +x "$program" ;;
  *./package.tgz)
    installed="$INSTALLS/pin-$(sha256sum < package.tgz | cut -c 1-20)"
    if [ ! -e "$installed" ]; then
      own=$(mktemp -d "$installed.XXXXXX")
      cp package.tgz "$own"
      (cd "$own" && "$REAL_NPM" "$@")
      ln -sT "$own" "$installed" || true
    fi
    mkdir -p bin
    # No job runs long enough to gain from optimised code.
    printf '#!/bin/sh\nexec node --liftoff-only --no-opt --single-threaded %s "$@"\n' "$installed/bin/review-report" > bin/review-report
    chmod +x bin/review-report ;;
  *) exec "$REAL_NPM" "$@" ;;
esac

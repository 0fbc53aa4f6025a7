// The list of records was once on this page, and links to its filters still lead here.
function forward() {
  if (location.hash.includes("=") || location.hash === "#records")
    location.replace(`records.html${location.hash.replace(/^#records$/, "")}`);
}

addEventListener("hashchange", forward);
forward();

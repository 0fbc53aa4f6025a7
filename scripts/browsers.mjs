// The browsers on PATH, for the site's tests and its benchmark.
import which from "which";

const find = (...names) => names.map((name) => which.sync(name, { nothrow: true })).find(Boolean);

export const BROWSERS = {
  chromium: find("chromium", "chromium-browser", "google-chrome"),
  firefox: find("firefox-esr", "firefox"),
};

const OPTIONS = {
  chromium: { args: ["--disable-quic"] },
  // A stock Firefox is driven through WebDriver BiDi. playwright-core is pinned, as 1.66 sends it a command that it lacks.
  firefox: { channel: "moz-firefox", firefoxUserPrefs: { "network.dns.disabled": true } },
};

export async function launchBrowser(name = "chromium") {
  const drivers = await import("playwright-core");
  return drivers[name].launch({ executablePath: BROWSERS[name], ...OPTIONS[name] });
}

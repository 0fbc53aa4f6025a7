// However the end-to-end tests are started, they run a build of the source as it is now.
import { execFileSync } from "node:child_process";

export default function setup(project) {
  const build = () =>
    execFileSync(process.execPath, ["scripts/build.mjs", "--for-tests"], {
      cwd: project.config.root,
      stdio: "inherit",
    });
  build();
  project.onTestsRerun(build);
}

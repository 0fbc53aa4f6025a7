// GitHub's own client. It is built as a file of its own, which only `ci` and `doctor` load.

export { Octokit } from "@octokit/core";
export { paginateRest } from "@octokit/plugin-paginate-rest";

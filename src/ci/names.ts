// The names that the workflows, the host's settings and the command must agree on.

/** The status that a team requires. */
export const GATE_STATUS = "review-gate";

/** The host's environment that holds the secrets. */
export const ENVIRONMENT = "review-report";

/** The secret that holds the signing key itself, and that key's name in the signers file. */
export const CI_KEY = "REVIEW_REPORT_CI_KEY";
export const CI_SIGNER = "ci";

export const GITLAB_TOKEN = "REVIEW_REPORT_GITLAB_TOKEN";

/** The variable by which a job gets the ticket, and the file from which GitLab sets it. */
export const TICKET = "REVIEW_REPORT_TICKET";
export const TICKET_FILE = "review-report.env";

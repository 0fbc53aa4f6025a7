// Only a terminal needs these, so the build puts them in a file of their own.

export { createLogUpdate } from "log-update";
export { default as wrapAnsi } from "wrap-ansi";

// What the library offers for each kind.

import "./register.js";

export * from "./contract/index.js";
export * from "./cycle/index.js";
export * from "./deal/index.js";
export * from "./product/index.js";

// The kinds of review besides the five-lens one. Importing a folder's `kind.ts` makes every command know it.

import "./product/kind.js";
import "./deal/kind.js";
import "./cycle/kind.js";
import "./contract/kind.js";

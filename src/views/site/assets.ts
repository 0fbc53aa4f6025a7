import code from "../../../templates/site/code.css?raw";
import frame from "../../../templates/site/frame.css?raw";
import front from "../../../templates/site/front.js?raw";
import list from "../../../templates/site/list.js?raw";
import lists from "../../../templates/site/lists.css?raw";
import overview from "../../../templates/site/overview.css?raw";
import parts from "../../../templates/site/parts.css?raw";
import phone from "../../../templates/site/phone.css?raw";
import records from "../../../templates/site/records.css?raw";
import tables from "../../../templates/site/tables.css?raw";

/** The files that are the same in every site. */
export const ASSETS: Record<string, string> = {
  "site.css": [frame, parts, overview, lists, tables, records, code, phone].join("\n"),
  "front.js": front,
  "list.js": list,
};

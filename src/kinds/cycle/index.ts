// What the library offers for review cycles.

export type { AffectedFile, CycleContent, CycleVerdict } from "./content.js";
export type { CycleRecord } from "./decode.js";
export type { CycleWriteOptions } from "./input.js";
export type { CycleName, WorkPackage } from "./name.js";
export {
  type CycleStatus,
  type CycleStatusOptions,
  getCycleStatus,
  type PackageStatus,
} from "./status.js";
export { type CycleEnvelope, writeCycle } from "./write.js";

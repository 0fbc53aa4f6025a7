import { subjectLineage } from "./identity.js";

export const CYCLE_KIND = "review-cycle";

export interface WorkPackage {
  mission: string;
  slug: string;
}

/** A cycle is who it is by where it lies, whatever its frontmatter says. */
export interface CycleName extends WorkPackage {
  number: number;
}

const PATH = /(?:^|\/)([^/]+)\/tasks\/([^/]+)\/review-cycle-(\d{1,15})\.md$/;
const ADDRESS = /^review-cycle:\/\/([^/]+)\/([^/]+)\/review-cycle-(\d{1,15})\.md$/;

function nameFrom(match: RegExpExecArray | null): CycleName | null {
  const [, mission, slug, number] = match ?? [];
  return mission && slug ? { mission, slug, number: Number(number) } : null;
}

export function parseCyclePath(path: string): CycleName | null {
  return path.includes("/review-cycle-") ? nameFrom(PATH.exec(path)) : null;
}

export function parseCycleAddress(address: string): CycleName | null {
  return nameFrom(ADDRESS.exec(address));
}

/** The path below the cycles folder. */
export function cyclePath({ mission, slug, number }: CycleName): string {
  return `${mission}/tasks/${slug}/review-cycle-${number}.md`;
}

export function cycleAddress({ mission, slug, number }: CycleName): string {
  return `review-cycle://${mission}/${slug}/review-cycle-${number}.md`;
}

export function cycleSubject({ mission, slug }: WorkPackage): string {
  return `${mission}/${slug}`;
}

export function cycleLineage(workPackage: WorkPackage): string {
  return subjectLineage(CYCLE_KIND, cycleSubject(workPackage));
}

import { subjectLineage } from "../../records/identity.js";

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

/** Reads a cycle's path, or its address. */
export function parseCycleName(text: string): CycleName | null {
  if (!text.includes("/review-cycle-")) return null;
  const [, mission, slug, number] = ADDRESS.exec(text) ?? PATH.exec(text) ?? [];
  return mission && slug ? { mission, slug, number: Number(number) } : null;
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

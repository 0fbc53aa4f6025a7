import type { Repository } from "../../git/repository.js";
import { parseDocument } from "../../util/document.js";
import { allInputs, invalidInput, problemsOf } from "../../util/errors.js";
import { readInputFile } from "../../util/input.js";
import { type Raised, uniqueCandidates } from "./candidates.js";

/** The candidates in the files that `--candidates` names. */
export async function readCandidateFiles(repo: Repository, files: readonly string[] = []): Promise<Raised> {
  if (files.length === 0) return { candidates: [], warnings: [] };
  const { CANDIDATES_HINT: hint, readCandidates } = await import("./advisory.js");
  const readOne = async (file: string): Promise<Raised> => {
    try {
      const document = await parseDocument(await readInputFile(repo.layout.cwd, file, hint), file, hint);
      return readCandidates(document, file, [repo.root]);
    } catch (error) {
      const place = (path: string): string => (path === file ? path : `${file}: ${path}`);
      const problems = problemsOf(error).map(({ path, message }) => ({ path: place(path), message }));
      throw invalidInput(problems, hint);
    }
  };
  const read = await allInputs(files.map(readOne));
  return {
    candidates: uniqueCandidates(read.flatMap(({ candidates }) => candidates)),
    warnings: read.flatMap(({ warnings }) => warnings),
  };
}

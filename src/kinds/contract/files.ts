import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { requireFolder } from "../../git/repository.js";
import type { RepositoryOptions } from "../../ledger/ledger.js";
import { type DestinationOptions, destinationFlags } from "../../ledger/write/destination.js";
import type { Flags } from "../../util/commands/spell.js";
import { mention, spell } from "../../util/commands/spell.js";
import { parseDocument } from "../../util/document.js";
import { allInputs, invalidValue, refusal } from "../../util/errors.js";
import { listFolder, writeAtomically } from "../../util/files.js";
import { decodeText, readInputFile } from "../../util/input.js";
import { someOf } from "../../util/text.js";
import { type Contract, parseContract } from "./rules/contract.js";
import { type Conventions, readConventions } from "./rules/conventions.js";

export interface ContractOptions extends RepositoryOptions {
  /** A contract's id, or the path of its file. */
  contract: string;
}

export interface ContractFile {
  /** Absolute, with links followed. */
  path: string;
  /** The path from the working folder, for messages. */
  label: string;
  /** What to give a command to name it again. */
  handle: string;
  /** Where its record was asked to go, for hints. */
  destinationFlags?: Flags;
}

export interface LoadedContract extends ContractFile {
  /** The frontmatter's, else the file's name. */
  id: string;
  /** Exactly as saved. */
  text: string;
  contract: Contract;
  conventions: Conventions;
  warnings: string[];
}

const SIBLING = /\.(?:findings\.(?:md|json)|qa\.md|r\d+\.md)$/i;
const SETTINGS_NAMES = ["repos.yml", "repos.yaml"];
const FIND_HINT = `Give the id of a file in .manifest/contracts/, or a path; see ${mention("contract", { help: true })}.`;

export function workingFolder({ cwd }: RepositoryOptions): string {
  return requireFolder(cwd ?? process.cwd());
}

/** The nearest `.manifest/<name>` at or above `folder`, within its repository. */
function findInManifest(folder: string, ...names: string[]): string | null {
  const path = names.map((name) => join(folder, ".manifest", name)).find(existsSync);
  if (path) return path;
  const isTop = existsSync(join(folder, ".git")) || dirname(folder) === folder;
  return isTop ? null : findInManifest(dirname(folder), ...names);
}

function isFile(path: string): boolean {
  return existsSync(path) && statSync(path).isFile();
}

function describeFile(cwd: string, path: string, handle: string): ContractFile {
  return { path: realpathSync(path), label: relative(cwd, path).replaceAll(sep, "/"), handle };
}

export function listContracts(cwd: string): ContractFile[] {
  const folder = findInManifest(cwd, "contracts");
  if (!folder) return [];
  return listFolder(folder)
    .filter((name) => /\.md$/i.test(name) && !SIBLING.test(name) && isFile(join(folder, name)))
    .map((name) => describeFile(cwd, join(folder, name), name.slice(0, -3)));
}

/** The id in a file's frontmatter, found without parsing, so that a broken contract can be named too. */
function statedId({ path }: ContractFile): string | undefined {
  const [, frontmatter = ""] = readFileSync(path, "utf8").split(/^\ufeff?---/m);
  return /^id:[ \t]*["']?([^\s"']+)/im.exec(frontmatter)?.[1];
}

export function locateContract(options: ContractOptions): ContractFile {
  const [cwd, typed] = [workingFolder(options), options.contract];
  const refuse = (message: string): never => {
    throw invalidValue(typed || "contract", message, FIND_HINT);
  };
  if (SIBLING.test(typed) || SIBLING.test(`${typed}.md`))
    refuse("is a file that belongs to a contract, not the contract itself");
  if (isFile(resolve(cwd, typed))) return describeFile(cwd, resolve(cwd, typed), typed);
  if (/[/\\]/.test(typed))
    refuse(existsSync(resolve(cwd, typed)) ? "is a folder, not a file" : "does not exist");

  const all = listContracts(cwd);
  const id = typed.replace(/\.md$/i, "");
  const exact = all.filter(({ handle }) => handle === id);
  const isCalled = (file: ContractFile): boolean =>
    [file.handle, statedId(file)].some((name) => name?.toLowerCase() === id.toLowerCase());
  const [match, ...others] = exact.length > 0 ? exact : all.filter(isCalled);
  const names = (files: ContractFile[]): string => someOf(files.map(({ handle }) => handle));
  const present = all.length > 0 ? `, which has ${names(all)}` : "";
  if (!match) return refuse(`is not a file, and not a contract in .manifest/contracts/${present}`);
  return others.length > 0 ? refuse(`could be any of ${names([match, ...others])}`) : match;
}

export function contractCommand(
  name: string,
  { handle, destinationFlags = {} }: ContractFile,
  flags: Flags = {},
): string {
  return spell(
    `contract ${name}`,
    handle,
    name === "verify" || name === "fix" ? destinationFlags : {},
    flags,
  );
}

/** The settings above the contract, else those above the working folder. */
async function loadConventions(cwd: string, file: ContractFile): Promise<Conventions> {
  const path =
    findInManifest(dirname(file.path), ...SETTINGS_NAMES) ?? findInManifest(cwd, ...SETTINGS_NAMES);
  const label = path ? describeFile(cwd, path, "").label : "repos.yml";
  const hint = `Mend ${label}, then run \`${contractCommand("check", file)}\`.`;
  const text = path ? decodeText(await readInputFile(cwd, label, hint), label, hint) : "";
  const isEmpty = text.split("\n").every((line) => /^\s*(?:#|$)/.test(line));
  return readConventions(isEmpty ? null : await parseDocument(text, label, hint), label, hint);
}

export async function loadContract(options: ContractOptions & DestinationOptions): Promise<LoadedContract> {
  const [cwd, file] = [workingFolder(options), locateContract(options)];
  const hint = `Mend the contract, then run \`${contractCommand("check", file)}\`.`;
  const [{ text, contract }, conventions] = await allInputs([
    readInputFile(cwd, file.label, hint).then((bytes) => ({
      text: bytes.toString(),
      contract: parseContract(bytes, file.label, hint),
    })),
    loadConventions(cwd, file),
  ]);
  const id = contract.id ?? basename(file.path).replace(/\.md$/i, "");
  const warnings = [...contract.warnings, ...conventions.warnings];
  return {
    ...file,
    id,
    text,
    contract,
    conventions,
    warnings,
    destinationFlags: { ...destinationFlags(options), sign: options.sign },
  };
}

/** A contract that may still change. */
export async function loadOpenContract(options: ContractOptions): Promise<LoadedContract> {
  const loaded = await loadContract(options);
  if (!loaded.contract.isPromoted) return loaded;
  const line = loaded.text.split("\n").findIndex((text) => /^\W*status\W*:/i.test(text)) + 1;
  const hint = `To revise it, set its status to draft, then run \`${contractCommand("verify", loaded)}\`.`;
  const problems = [{ path: `${loaded.label}:${line || 1}`, message: "status is promoted" }];
  throw refusal("wrong_state", `${loaded.id} is promoted already.`, hint, problems);
}

export function findingsPath(contractPath: string, extension: "md" | "json"): string {
  return `${contractPath.replace(/\.md$/i, "")}.findings.${extension}`;
}

export function saveContract({ path }: ContractFile, text: string): void {
  writeAtomically(path, text);
}

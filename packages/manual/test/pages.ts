import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { marked, type Token } from "marked";
import { root } from "../../../scripts/project.mjs";

const inDocs = readdirSync(join(root, "docs"), { recursive: true, encoding: "utf8" }).map((path) => join("docs", path));

/** Every Markdown page, by its path in the project. */
export const pages = [...readdirSync(root), ...inDocs, "bench/RESULTS.md"].filter((path) => path.endsWith(".md"));

export const read = (page: string) => readFileSync(join(root, page), "utf8");

export function tokensOf(markdown: string): Token[] {
  const tokens: Token[] = [];
  marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token));
  return tokens;
}

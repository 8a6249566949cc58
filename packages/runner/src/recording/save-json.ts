import { rename, rm, writeFile } from "node:fs/promises";

/** Whoever finds the file finds all of it. */
export async function saveJson(path: string, value: unknown): Promise<void> {
  const draft = `${path}.${process.pid}.part`;
  try {
    await writeFile(draft, `${JSON.stringify(value, null, 2)}\n`, { flush: true });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

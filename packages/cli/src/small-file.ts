import { createReadStream } from "node:fs";
import { UsageError } from "@burnwatch/contract";
import { reasonOf } from "./system-error.ts";

const usualLimitKilobytes = 64;

/** Reads a file that the user named. It may be a pipe, so its size is known only by reading. */
export async function readSmallFile(path: string, limitKilobytes = usualLimitKilobytes): Promise<Buffer> {
  const limit = limitKilobytes * 1024;
  const stream = createReadStream(path, { end: limit });
  const chunks = await stream.toArray().catch((error: unknown) => {
    throw new UsageError(`cannot read ${path}: ${reasonOf(error)}.`);
  });
  const bytes = Buffer.concat(chunks);
  if (bytes.length > limit) throw new UsageError(`${path} is larger than ${limitKilobytes} KB.`);
  return bytes;
}

/** Reads a small file as UTF-8, with or without a byte order mark. */
export async function readSmallText(path: string, limitKilobytes?: number): Promise<string> {
  const text = new TextDecoder().decode(await readSmallFile(path, limitKilobytes));
  if (text.includes("\0")) throw new UsageError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return text;
}

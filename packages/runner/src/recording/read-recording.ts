import { createReadStream, existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { crc32 } from "node:zlib";
import { messageOf, parseEvent, type RecordedEvent, type Report, UsageError } from "@burnwatch/contract";
import { judge, RunTally } from "@burnwatch/verdict";
import { codeOf } from "./files.ts";
import { reserveNames } from "./reserve.ts";
import { recordingName, reportName } from "./run-files.ts";
import { isSegmentName } from "./segments.ts";

/** The run directory that a path means: itself, or that of the recording or report that it names. */
export const runDirectoryOf = (path: string): string =>
  [recordingName, reportName].includes(basename(path)) ? dirname(path) : path;

function parseLine(line: string): RecordedEvent | undefined {
  try {
    return parseEvent(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** No event is as long. A crash can leave a file's end full of zeros, and the recording is then cut off there. */
const longestLineBytes = 32 * 2 ** 20;

/** A run stops adding events at a tenth of this. */
const largestGigabytes = 2;
/** After this many in a row the rest is no recording, and would take minutes to try. */
const mostBadLines = 10_000;

async function* untilEndlessLine(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  let lineBytes = 0;
  for await (const chunk of chunks) {
    lineBytes = chunk.includes("\n") ? 0 : lineBytes + chunk.length;
    if (lineBytes > longestLineBytes) return;
    yield chunk;
  }
}

async function* eventsIn(path: string): AsyncGenerator<RecordedEvent | undefined, void> {
  const file = await stat(path);
  if (!file.isFile()) throw new UsageError(`${path} is not a file.`);
  if (file.size > largestGigabytes * 1e9) throw new UsageError(`${path} is larger than ${largestGigabytes} GB.`);
  const input = Readable.from(untilEndlessLine(createReadStream(path)));
  let sum = 0;
  let badLines = 0;
  try {
    for await (const text of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      const line = text.trim();
      const event = line ? parseLine(line) : undefined;
      badLines = event ? 0 : badLines + 1;
      if (badLines > mostBadLines) return;
      if (!line) continue;
      const isAltered = event?.type === "end" && (event.crc32 ?? sum) !== sum;
      // An end that stands for no event leaves a gap in `seq`.
      yield isAltered ? { ...event, merged: 0 } : event;
      sum = crc32(line, sum);
    }
  } finally {
    input.destroy();
  }
}

/** The later of the checkpoints that the run kept in its reserve, and the run's end if it came to one. */
async function reservedEvents(directory: string): Promise<RecordedEvent[]> {
  let latest: RecordedEvent[] = [];
  for (const path of reserveNames.map((name) => join(directory, name)).filter(existsSync)) {
    const events: RecordedEvent[] = [];
    for await (const event of eventsIn(path)) {
      if (!event) break;
      events.push(event);
    }
    if ((events.at(-1)?.seq ?? 0) > (latest.at(-1)?.seq ?? 0)) latest = events;
  }
  return latest;
}

async function* eventsOf(directory: string): AsyncGenerator<RecordedEvent, void> {
  const path = join(directory, recordingName);
  let last: RecordedEvent | undefined;
  for await (const event of eventsIn(path)) {
    if (!last && event?.type !== "header") break;
    if (event) yield event;
    last = event ?? last;
  }
  if (!last) throw new UsageError(`${path} does not begin with the header of a burnwatch recording of format 1.`);
  if (last.type === "end") return;

  // Where the disk filled, a checkpoint stands for all that the recording lacks.
  for (const event of await reservedEvents(directory)) {
    if (event.seq < last.seq) continue;
    yield event.type === "checkpoint" ? { ...event, merged: event.seq - last.seq } : event;
    last = event;
  }
  if (last.type === "end") return;

  // A long run that was cut off has its last moments only in its segments.
  const segments = (await readdir(directory)).filter(isSegmentName).sort().slice(-2);
  for (const name of segments) {
    for await (const event of eventsIn(join(directory, name))) if (event && event.seq > last.seq) yield event;
  }
}

/**
 * A run's events in order, the header first, in little memory however long the run was. An unreadable line is left
 * out, which shows as a gap in `seq`, and so does a wrong checksum. Throws `UsageError` where there is no recording.
 */
export async function* readRecording(runDirectory: string): AsyncGenerator<RecordedEvent, void> {
  try {
    yield* eventsOf(runDirectoryOf(runDirectory));
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") {
      const why = existsSync(runDirectory) ? `it has no ${recordingName}` : "it does not exist";
      throw new UsageError(`${runDirectory} is not a run's directory: ${why}.`);
    }
    throw codeOf(error) ? new UsageError(`Cannot read the recording in ${runDirectory}: ${messageOf(error)}.`) : error;
  }
}

/** The report that a recording gives. One with a gap or without its end is never a pass. */
export async function replayRecording(runDirectory: string, onEvent?: (event: RecordedEvent) => void): Promise<Report> {
  let tally: RunTally | undefined;
  for await (const event of readRecording(runDirectory)) {
    onEvent?.(event);
    if (tally) tally.add(event);
    else if (event.type === "header") tally = new RunTally(event);
  }
  if (!tally) throw new Error("A recording was read without its header.");
  return judge(tally.facts());
}

import { open } from "node:fs/promises";
import { join } from "node:path";
import { type RecordedEvent, type Report, recordedEventSchema, UsageError } from "@burnwatch/contract";
import { Judge } from "./judge/judge.ts";

/** The report that a recording gives. An unreadable line leaves a gap, and a recording with a gap is never a pass. */
export async function replayRecording(directory: string): Promise<Report> {
  const path = join(directory, "recording.jsonl");
  const file = await open(path);
  try {
    let judge: Judge | undefined;
    for await (const line of file.readLines()) {
      const event = parseEvent(line);
      if (judge && event) judge.add(event);
      else if (event?.type === "header") judge = new Judge(event);
      else if (!judge) break;
    }
    if (!judge) throw new UsageError(`${path} does not begin with the header of a burnwatch recording.`);
    return judge.report();
  } finally {
    await file.close();
  }
}

function parseEvent(line: string): RecordedEvent | undefined {
  try {
    return recordedEventSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

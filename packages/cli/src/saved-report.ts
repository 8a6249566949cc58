import { type Report, reportSchema } from "@burnwatch/contract";
import type { ZodType } from "zod";
import { readSmallText } from "./small-file.ts";

const limitKilobytes = 32 * 1024;

/** Undefined where the file is missing or is no report. */
export const readSavedReport = (path: string, schema: ZodType<Report> = reportSchema): Promise<Report | undefined> =>
  readSmallText(path, limitKilobytes)
    .then((text) => schema.parse(JSON.parse(text)))
    .catch(() => undefined);

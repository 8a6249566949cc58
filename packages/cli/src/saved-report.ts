import { type Report, reportSchema } from "@burnwatch/contract";
import { readSmallText } from "./small-file.ts";

const limitKilobytes = 32 * 1024;

/** Undefined where the file is missing or is no report. */
export const readSavedReport = (path: string): Promise<Report | undefined> =>
  readSmallText(path, limitKilobytes)
    .then((text) => reportSchema.parse(JSON.parse(text)))
    .catch(() => undefined);

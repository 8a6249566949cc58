import { allStepsOf, type StreamEvent, workName } from "@burnwatch/contract";
import { cardLabel } from "./figures.ts";
import { News } from "./news.ts";
import { plainText } from "./plain-text.ts";
import { Progress } from "./progress.ts";
import { progressFrame, statusLine, timeSpent } from "./progress-frame.ts";
import { painter, wrap } from "./terminal.ts";

export interface ProgressView {
  onEvent(event: StreamEvent): void;
  /** Leaves the terminal ready for the report. */
  close(): void;
}

const redrawSeconds = 0.2;
/** A log gets a line for each card this often, and less often as the run grows old. */
const logSeconds = { least: 5, most: 60 };

/** Shows a run: as a table that is redrawn on a terminal, and as plain lines anywhere else. */
export function createProgressView(stream: NodeJS.WriteStream): ProgressView {
  const live = stream.isTTY && process.env.TERM !== "dumb";
  const paint = painter(live && stream.hasColors());
  const news = new News(paint);
  let progress: Progress | undefined;
  let frameLines = 0;
  let nextShowing = live ? 0 : logSeconds.least;

  /** Replaces the last frame with lines that stay, and a new frame under them. */
  function write(lasting: string[], frame: string[]): void {
    const rewind = frameLines > 0 ? `\r\x1b[${frameLines}A\x1b[J` : "";
    frameLines = frame.length;
    const text = rewind + [...lasting, ...frame].map((line) => `${line}\n`).join("");
    if (text) stream.write(text);
  }

  function show(run: Progress, lasting: string[], t: number): void {
    // A reader that is behind, as after Ctrl-S, gets the news later and is spared the stale figures.
    const isBehind = stream.writableLength > 0;
    const due = t >= nextShowing && !isBehind;
    if (due) nextShowing = t + (live ? redrawSeconds : Math.min(Math.max(t / 10, logSeconds.least), logSeconds.most));
    if (!due && lasting.length === 0) return;
    if (live) {
      // A terminal that does not know its size says 0.
      const size = { columns: stream.columns || 80, rows: stream.rows || 24 };
      write(
        lasting.flatMap((line) => wrap(line, size.columns)),
        progressFrame(run, size, paint),
      );
    } else {
      const status = due ? run.cards.filter(({ stopped }) => !stopped).map(statusLine) : [];
      write(
        [...lasting, ...status].map((line) => `[${timeSpent(run)}] ${line}`),
        [],
      );
    }
  }

  function onEvent(event: StreamEvent): void {
    if (event.type === "header" && event.plan.cards.length > 0) progress = new Progress(event.plan);
    if (!progress) return;
    progress.add(event);
    let lasting: string[] = [];
    if (event.type === "judgement" && !event.final) lasting = news.in(event.report);
    if (event.type === "header" && !live) {
      const steps = [
        ...new Set(
          allStepsOf(event.plan)
            .filter(({ standIn }) => !standIn)
            .map(workName),
        ),
      ].join(", ");
      lasting = event.plan.cards.map((card) => plainText(`${cardLabel(card)}  ${card.model}: ${steps}`));
    }
    show(progress, lasting, event.t);
  }

  function close(): void {
    progress = undefined;
    write([], []);
  }

  return { onEvent, close };
}

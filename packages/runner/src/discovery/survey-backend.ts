import type { BackendName, SetupProblem } from "@burnwatch/contract";
import type { Survey } from "@burnwatch/kernels";
import { within } from "../deadline.ts";
import { asSentence } from "../wording.ts";
import { WorkerProcess } from "../worker-process.ts";

/** Surveys a backend in a child process. A driver that hangs or crashes there is a problem of the set-up. */
export async function surveyBackend(backend: BackendName, workerEntry: string, seconds: number): Promise<Survey> {
  const worker = new WorkerProcess(workerEntry, process.env);
  const answer = await within(seconds, worker.ask({ type: "survey", backend }));
  // Freeing a driver takes a while, and nothing needs to wait for it.
  void worker.kill();
  if (answer?.type === "surveyed") return answer.survey;

  const advice = "Check the driver and the system's log. A reboot may be needed.";
  let problem: SetupProblem = {
    kind: "not-answering",
    message: `The ${backend} driver did not answer within ${seconds} s.`,
    advice,
  };
  const search = `The search for ${backend} devices`;
  if (answer?.type === "died") problem = { kind: "error", message: asSentence(`${search} ${answer.account}`), advice };
  if (answer?.type === "failed") {
    problem = { kind: "error", message: asSentence(`${search} failed: ${answer.message}`), advice };
  }
  return { backend, adapters: [], libraries: [], problems: [problem] };
}

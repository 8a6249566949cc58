import type { BackendName, SetupProblem } from "@burnwatch/contract";
import { type Survey, workerEnvironment } from "@burnwatch/kernels";
import { within } from "../deadline.ts";
import { asSentence } from "../wording.ts";
import { WorkerProcess } from "../worker-process.ts";

export const startSurveyor = (workerEntry: string) => new WorkerProcess(workerEntry, workerEnvironment([]));

/** Surveys a backend in a child process. A driver that hangs or crashes there is a problem of the set-up. */
export async function surveyIn(surveyor: WorkerProcess, backend: BackendName, seconds: number): Promise<Survey> {
  const answer = await within(seconds, surveyor.ask({ type: "survey", backend }));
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

/** The same, in a process of its own that ends with the survey. */
export async function surveyBackend(backend: BackendName, workerEntry: string, seconds: number): Promise<Survey> {
  const surveyor = startSurveyor(workerEntry);
  const survey = await surveyIn(surveyor, backend, seconds);
  // Freeing a driver takes a while, and nothing needs to wait for it.
  void surveyor.kill();
  return survey;
}

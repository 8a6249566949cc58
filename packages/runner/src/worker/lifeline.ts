import { Worker } from "node:worker_threads";

// An orphan gets a new parent on POSIX. On Windows it keeps the id of the dead one.
const watchParent = `
  const parent = require("node:worker_threads").workerData;
  function parentLives() {
    try {
      return process.ppid === parent && process.kill(parent, 0);
    } catch {
      return false;
    }
  }
  setInterval(() => parentLives() || process.kill(process.pid, "SIGKILL"), 250);
`;

/** Ends this process when its parent is gone. A thread watches, since a driver can block the main one for ever. */
export function leaveWithParent(parentPid: number): void {
  new Worker(watchParent, { eval: true, workerData: parentPid }).unref();
}

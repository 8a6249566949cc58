/** Ends a detached child at once, and with it any program that it started, such as a hung nvidia-smi. */
export function killWithChildren(pid: number): void {
  try {
    // It leads a process group. On Windows, Node ends a process's children with it.
    process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
  } catch {
    // It has gone already.
  }
}

/** Monotonic time. */
export const nowSeconds = (): number => performance.now() / 1000;

/** Waits for `work`, but no longer than `seconds`. */
export function within(seconds: number, work: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, seconds * 1000);
    const finish = () => {
      clearTimeout(timer);
      resolve();
    };
    work.then(finish, finish);
  });
}

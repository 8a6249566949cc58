import { setTimeout as sleep } from "node:timers/promises";

/** At most 200 answers a second, which take a small part of a core. */
const restMillisecondsPerClient = 5;

/**
 * Makes one answer for all the clients that wait for it, and then rests, so that a crowd cannot take the host's time
 * from the run. No answer is older than its request.
 */
export function sharedAnswers<Form>(make: (form: Form) => string | Promise<string>): (form: Form) => Promise<Buffer> {
  const awaited = new Map<Form, { clients: number; body: Promise<Buffer> }>();
  let restsUntil = 0;

  async function answer(form: Form): Promise<Buffer> {
    const rest = restsUntil - performance.now();
    await (rest > 0 ? sleep(rest) : undefined);
    const clients = awaited.get(form)?.clients ?? 0;
    awaited.delete(form);
    const begun = performance.now();
    const body = Buffer.from(await make(form));
    const ended = performance.now();
    restsUntil = ended + Math.max(ended - begun, clients * restMillisecondsPerClient);
    return body;
  }

  return (form) => {
    const { clients, body } = awaited.get(form) ?? { clients: 0, body: answer(form) };
    awaited.set(form, { clients: clients + 1, body });
    return body;
  };
}

/** A bad flag, file or request. The command prints the message as one line and exits with status 2. */
export class UsageError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

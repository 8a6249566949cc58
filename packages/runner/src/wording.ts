/** Spells a span of time for a sentence. */
export const inSeconds = (seconds: number): string => `${seconds < 10 ? seconds.toFixed(1) : Math.round(seconds)} s`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Ends a driver's message as a sentence, so that another can follow it. */
export const asSentence = (text: string): string => text.trim().replace(/[^.!?]$/, "$&.");

/** The text of every file in dashboards/generated, by its path there. */
export const outputs: Record<string, string> = {};

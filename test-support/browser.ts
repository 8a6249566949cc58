import { type Browser, chromium, type Page } from "playwright-core";
import { afterAll, onTestFinished } from "vitest";
import { hasTool } from "./tools.ts";

export const hasChromium = () => hasTool("Chromium", process.env.TEST_CHROMIUM);

let launched: Promise<Browser> | undefined;
afterAll(async () => (await launched)?.close());

/** A new tab, with the addresses that it asked for and the errors that its scripts and its content policy raised. */
export async function openTab(options: Parameters<Browser["newPage"]>[0] = {}) {
  const { executablePath, env } = JSON.parse(process.env.TEST_CHROMIUM ?? "{}");
  launched ??= chromium.launch({ executablePath, env: { ...process.env, ...env }, args: ["--disable-gpu"] });
  const page: Page = await (await launched).newPage(options);
  onTestFinished(() => page.close());
  page.setDefaultTimeout(60_000);
  const requests: string[] = [];
  const errors: string[] = [];
  page.on("request", (request) => requests.push(`${request.method()} ${request.url()}`));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
  return { page, requests, errors };
}

/** How many pixels of the page lie beyond the window's right edge. */
export const overflowOf = (page: Page) =>
  page.evaluate<number>("document.documentElement.scrollWidth - document.documentElement.clientWidth");

// The image's health check. Docker keeps what it prints, so `docker inspect` shows the problems.
const port = process.env.BURNWATCH_LISTEN?.split(":").at(-1);
try {
  const response = await fetch(`http://127.0.0.1:${port}/healthz`);
  console.log(await response.text());
  process.exitCode = response.ok ? 0 : 1;
} catch (error) {
  const { message, cause } = /** @type {Error & { cause?: Error }} */ (error);
  console.log(`burnwatch gave no answer on port ${port}: ${cause?.message ?? message}.`);
  process.exitCode = 1;
}

// The image's health check. Docker keeps what it prints, so `docker inspect` shows the problems.
const port = process.env.BURNWATCH_LISTEN.split(":").at(-1);
const response = await fetch(`http://127.0.0.1:${port}/healthz`);
console.log(await response.text());
process.exitCode = response.ok ? 0 : 1;

/** Each series of a scrape, by its name and labels. */
export async function seriesAt(url) {
  const body = await (await fetch(`${url}/metrics`)).text();
  return body.match(/^burnwatch_.*(?= )/gm);
}

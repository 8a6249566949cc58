import { UsageError } from "@burnwatch/contract";
import fc from "fast-check";
import { expect, test } from "vitest";
import { PriceList } from "../src/compare/prices.ts";
import { parsePrices } from "../src/index.ts";

const read = (content: string | Buffer) => parsePrices(Buffer.from(content), "prices.csv");

test.each([
  ["plain", "model,price\nH100,27500.5\nT4,640\n"],
  ["a byte order mark, CRLF and dollars", '\ufeffModel,Price\r\nH100,"$27,500.50"\r\nT4,$640.00\r\n'],
  ["semicolons and decimal commas", "sep=;\nmodel;price\nH100;27.500,50 €\nT4;640,- €"],
  ["no-break spaces", "model;price\nH100;27\u202f500,5\nT4;640\n"],
  ["Excel's Unicode text", Buffer.from("\ufeffmodel\tprice\r\nH100\t27500.5\r\nT4\t640\r\n", "utf16le")],
  ["Windows' euro sign", Buffer.from("model;price\nH100;27500,5 \x80\nT4;640 \x80\n", "latin1")],
  [
    "a title, notes and more columns",
    "Quote,,\n,,\nPrice (USD),Shop,GPU model\n27500.5,a,H100\nn/a,b,L4\n640,c,T4\n,,Ask again",
  ],
  ["an exponent", "model,price\nH100,2.75005E+04\nT4,640\n"],
])("a price list with %s", async (_, content) => {
  expect(await read(content)).toMatchObject([
    { name: "H100", price: 27_500.5 },
    { name: "T4", price: 640 },
  ]);
});

test.each([
  ['model,price\nA,"1,299"', 1299],
  ["model,price\nA,1.299", 1.299],
  ["model,price,watts\nA,640,70\nB,27500,700", 640],
  ["model;price\nA;1.299\nB;5,50", 1299],
  ["model;price\nA;1,299\nB;0,526", 1.299],
])("in %j the first price is %d", async (content, price) => {
  expect((await read(content))[0]?.price).toBe(price);
});

test.each([
  ["model;price\nA;1.299", 'line 2: "1.299" may be thousands or a fraction'],
  ["model,price,notes\nA,$27,500", "line 2: the price may go on in the next cell"],
  ["model,price\nA,27.500 €", "may be thousands or a fraction"],
  ["model,price\nA,1,299", "line 2 has more cells than the header"],
  ["model,price\nA,$5\nB,5 €", 'line 3: "5 €" is not in the currency of "$5"'],
  ["model,price\nA,-5", 'the price "-5" is not a number above 0'],
  ["model,price\nA,0.00", "is not a number above 0"],
  ["model,price\nA,25k", "is not a number above 0"],
  ["model,price\nA,2 mio", "is not a number above 0"],
  ["model,old price,new price\nA,1,2", "more than one column of models or prices"],
  ["A,5", "has no header row with the columns model and price"],
  ["model,price\n", "holds no prices"],
])("%j is refused", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("a list of too many rows is refused, and empty lines are no rows", async () => {
  await expect(read(`title\n${",,\n".repeat(300_000)}`)).rejects.toThrow("has more than 10000 rows");
  expect(await read(`model,price${"\n".repeat(100_000)}T4,640`)).toMatchObject([{ price: 640 }]);
});

test("prices as any country writes them are read rightly or refused, never misread", async () => {
  const sheet = fc.record({
    cents: fc.array(fc.integer({ min: 1, max: 20_000_000 }), { minLength: 1, maxLength: 4 }),
    locale: fc.constantFrom("en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "pt-BR", "sv-SE"),
    currency: fc.constantFrom(undefined, "EUR", "USD"),
    decimals: fc.constantFrom(0, 2),
    lineEnd: fc.constantFrom("\n", "\r\n", "\r"),
    opening: fc.constantFrom("", "\ufeff", "Offer\n\n"),
  });
  const property = fc.asyncProperty(sheet, async ({ cents, locale, currency, decimals, lineEnd, opening }) => {
    const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    const { format } = new Intl.NumberFormat(locale, { ...digits, ...(currency && { style: "currency", currency }) });
    const prices = cents.map((each) => (decimals ? each / 100 : each));
    const delimiter = locale.startsWith("en") ? "," : ";";
    const rows = [["MODEL", "Price"], ...prices.map((price, index) => [`card ${index}`, `"${format(price)}"`])];
    const result = await read(opening + rows.map((row) => row.join(delimiter)).join(lineEnd)).catch((error) => error);
    if (result instanceof UsageError && decimals === 0) expect(result.message).toContain("thousands or a fraction");
    else expect(result).toMatchObject(prices.map((price) => ({ price })));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a model matches without its brand, but never by a part of its name", async () => {
  const prices = new PriceList(await read("model,price\nrtx3070,300 usd"));
  const [plain, ti] = ["NVIDIA GeForce RTX 3070", "NVIDIA GeForce RTX 3070 Ti"];
  expect([prices.ofModel(plain), prices.ofModel(ti)]).toEqual([300, undefined]);
  expect(prices.gaps([plain, ti])).toEqual([`The price list has no "${ti}".`]);
});

test("two prices for one model are refused, but not those of hosts that are named after brands", async () => {
  const prices = new PriceList(await read("model,price\nRTX 4090,5\nNVIDIA RTX-4090,6\namd-1,7\nintel-1,8"));
  expect(() => prices.ofModel("RTX 4090")).toThrow("line 3: NVIDIA RTX-4090 already has the price 5");
  expect([prices.ofHost("amd-1"), prices.ofHost("intel-1")]).toEqual([7, 8]);
});

import { expect, test } from "vitest";
import { burn, findingsIn, messageIn } from "../../../test-support/burn.ts";
import { recommend } from "../src/index.ts";

/** A letter is a card's digests from the second operation on. A capital has another problem, and so other conditions. */
const cardsWith = (letters: string) =>
  burn(
    [...letters].map((letter) => ({
      work: {
        problem: letter === letter.toUpperCase() ? "4x4x4" : "8x8x8",
        fingerprint: {
          conditions: String(letter === letter.toUpperCase()),
          digests: { embedding: "0", "layer 1 attention": letter, loss: letter },
        },
      },
    })),
  );

const fail = "disagreement fail";

test.each([
  ["a", [""]],
  ["aaa", ["", "", ""]],
  ["aaB", ["", "", ""]],
  ["aab", ["", "", fail]],
  ["aaabb", ["", "", "", fail, fail]],
])("cards whose fingerprints are %s", (letters, findings) => {
  expect(findingsIn(cardsWith(letters))).toEqual(findings);
  expect(cardsWith(letters).findings).toEqual([]);
});

test.each(["ab", "aabb", "abc"])("with no majority among %s, the run fails and no card is blamed", (letters) => {
  const { verdict, findings, cards } = cardsWith(letters);
  expect([verdict, findings]).toMatchObject(["fail", [{ kind: "disagreement", blame: "unknown" }]]);
  expect(cards).toMatchObject(
    [...letters].map(() => ({ verdict: "untested", findings: [], untested: [{ reason: "implicated" }] })),
  );
});

test.each([
  ["a", ["retest", "retest"]],
  ["aB", ["retest", "retest"]],
  ["aa", ["keep", "keep"]],
  ["aba", ["keep", "return", "keep"]],
])("a tie of two cards, and then a run of %s", (letters, actions) => {
  const runs = ["ab", letters].map((each, day) => ({
    host: "host",
    directory: each,
    report: { ...cardsWith(each), startedAt: `2026-01-0${day + 1}T00:00:00Z` },
  }));
  expect(recommend(runs, []).cards.map(({ action }) => action)).toEqual(actions);
});

test("the finding names the first operation that differs", () => {
  expect(messageIn(cardsWith("baa"))).toContain(
    "other bits than on 2 cards that agree. The first operation to differ was layer 1 attention.",
  );
});

import { expect, test } from "vitest";
import { burn, findingsIn, messageIn } from "../../../test-support/burn.ts";

/** A letter is a card's digests from the second operation on. A capital has other conditions. */
const cardsWith = (letters: string) =>
  burn(
    [...letters].map((letter) => ({
      work: {
        fingerprint: {
          conditions: String(letter === letter.toUpperCase()),
          digests: { embedding: "0", "layer 1 attention": letter, loss: letter },
        },
      },
    })),
  );

const [fail, warn] = ["disagreement fail", "disagreement warn"];

test.each([
  ["a", [""]],
  ["aaa", ["", "", ""]],
  ["aaB", ["", "", ""]],
  ["aab", ["", "", fail]],
  ["aaabb", ["", "", "", fail, fail]],
  ["ab", [warn, warn]],
  ["aabb", [warn, warn, warn, warn]],
])("cards whose fingerprints are %s", (letters, findings) => {
  expect(findingsIn(cardsWith(letters))).toEqual(findings);
});

test("the finding names the first operation that differs", () => {
  expect(messageIn(cardsWith("baa"))).toContain(
    "other bits than on 2 cards that agree. The first operation to differ was layer 1 attention.",
  );
});

/** With three partners, a node's own fault shows even where one of them is faulty too. */
export const mostPairings = 3;

/**
 * A node's partner in each pairing, by their places in the job's list, or undefined where it sits a pairing out. This is
 * the circle method of a tournament, so every node can work it out alone, and no two meet twice.
 */
export function partnersOf(node: number, nodes: number): (number | undefined)[] {
  const circle = nodes % 2 === 0 ? nodes - 1 : nodes;
  return Array.from({ length: Math.min(mostPairings, circle) }, (_, pairing) => {
    if (node === circle) return pairing;
    const partner = node === pairing ? circle : (2 * pairing - node + circle) % circle;
    return partner < nodes ? partner : undefined;
  });
}

// Small sums over lists.

/** @param {number[]} values */
export function total(values) {
  return values.reduce((sum, value) => sum + value, 0);
}

/** @param {number[]} values */
export function average(values) {
  return total(values) / values.length;
}

/** Unlike Math.max, it takes a list of any length. @param {number[]} values */
export function greatest(values) {
  return values.reduce((a, b) => (b > a ? b : a), -Infinity);
}

/** @param {number[]} values */
export function least(values) {
  return -greatest(values.map((value) => -value));
}

/**
 * In the order of their first items.
 * @template Item @param {Item[]} items @param {(item: Item) => string | number} keyOf
 */
export function grouped(items, keyOf) {
  /** @type {Map<string | number, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** The mean of each point and up to `reach` on either side. @param {Point[]} points
 * @param {number} reach @returns {Point[]} */
export function smoothed(points, reach) {
  const sums = [0];
  for (const point of points) sums.push(sums[sums.length - 1] + point.y);
  return points.map(({ x }, i) => {
    const first = Math.max(0, i - reach);
    const end = Math.min(points.length, i + reach + 1);
    return { x, y: (sums[end] - sums[first]) / (end - first) };
  });
}

/**
 * A point for each item that has a value.
 * @template Item @param {Item[]} items @param {(item: Item) => number} xOf
 * @param {(item: Item) => number | undefined} yOf @returns {Point[]}
 */
export function pointsOf(items, xOf, yOf) {
  return items.flatMap((item) => {
    const y = yOf(item);
    return y === undefined ? [] : [{ x: xOf(item), y }];
  });
}

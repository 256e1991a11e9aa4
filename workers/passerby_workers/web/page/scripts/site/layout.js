// Places a graph's nodes so that distance on the page follows the number of hops between them.

const ROUNDS = 150;

function hopsBetween(count, pairs) {
  const hops = Array.from({ length: count }, (_, a) =>
    Array.from({ length: count }, (_, b) => (a === b ? 0 : Infinity)),
  );
  for (const [a, b] of pairs) hops[a][b] = hops[b][a] = 1;
  for (const via of hops.keys()) {
    for (const row of hops) for (const to of row.keys()) row[to] = Math.min(row[to], row[via] + hops[via][to]);
  }
  // Parts that are not connected still have to share the page.
  const farthest = hops.flat().reduce((most, each) => (each < Infinity ? Math.max(most, each) : most), 1);
  return hops.map((row) => row.map((each) => Math.min(each, 0.7 * farthest + 1)));
}

/** Each node moves to where the others, the nearest above all, would have it. */
function relax(places, hops) {
  for (const [index, place] of places.entries()) {
    const wanted = { x: 0, y: 0, weight: 0 };
    for (const [other, { x, y }] of places.entries()) {
      if (other === index) continue;
      const weight = hops[index][other] ** -2;
      const stretch = hops[index][other] / (Math.hypot(place.x - x, place.y - y) || 1);
      wanted.x += weight * (x + stretch * (place.x - x));
      wanted.y += weight * (y + stretch * (place.y - y));
      wanted.weight += weight;
    }
    Object.assign(place, { x: wanted.x / wanted.weight, y: wanted.y / wanted.weight });
  }
}

/** Turned so that the longest extent lies along x. */
function levelled(places) {
  const mean = (of) => places.reduce((total, place) => total + of(place), 0) / places.length;
  const [cx, cy] = [mean(({ x }) => x), mean(({ y }) => y)];
  const tilt =
    Math.atan2(
      2 * mean(({ x, y }) => (x - cx) * (y - cy)),
      mean(({ x, y }) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(tilt), Math.sin(tilt)];
  return places.map(({ x, y }) => ({ x: x * cos + y * sin, y: y * cos - x * sin }));
}

/** Positions from 0 to 1, and the `length` and `breadth` in hops that they stand for. The same graph gives the same. */
export function layOut(count, pairs) {
  const hops = hopsBetween(count, pairs);
  // Hops from two far-apart nodes are a start that is already untangled.
  const farthestBy = (score) => [...hops.keys()].reduce((best, index) => (score(index) > score(best) ? index : best));
  const a = farthestBy((index) => hops[0][index]);
  const b = farthestBy((index) => hops[a][index]);
  const c = farthestBy((index) => Math.min(hops[a][index], hops[b][index]));
  const start = hops.map((row, index) => ({
    x: row[b] - row[a] + 0.1 * Math.cos(index),
    y: row[c] + 0.1 * Math.sin(index),
  }));
  for (let round = 0; round < ROUNDS; round++) relax(start, hops);
  const places = levelled(start);
  const [[left, length], [top, breadth]] = ["x", "y"].map((axis) => {
    const values = places.map((place) => place[axis]);
    return [Math.min(...values), Math.max(...values) - Math.min(...values)];
  });
  const share = (offset, span) => (span > 0.3 ? offset / span : 0.5);
  return {
    length,
    breadth,
    places: places.map(({ x, y }) => ({ x: share(x - left, length), y: share(y - top, breadth) })),
  };
}

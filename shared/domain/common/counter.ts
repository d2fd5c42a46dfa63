/** Counts by key. It runs for each subscriber, with one look-up where a plain map of numbers needs two. */
export class Counter {
  private readonly cells = new Map<string, { count: number }>();

  add(key: string, amount = 1): void {
    const cell = this.cells.get(key);
    if (cell) cell.count += amount;
    else this.cells.set(key, { count: amount });
  }

  /** Rounds the running sum, so that the errors of many small counts do not add up. */
  scale(weight: number): void {
    let sum = 0;
    for (const cell of this.cells.values()) {
      const before = Math.round(sum);
      sum += cell.count * weight;
      cell.count = Math.round(sum) - before;
    }
  }

  [Symbol.iterator](): Iterator<[key: string, count: number]> {
    const pairs: [string, number][] = [];
    this.cells.forEach(({ count }, key) => {
      pairs.push([key, count]);
    });
    return pairs.values();
  }
}

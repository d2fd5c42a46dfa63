import { expect, onTestFinished, test, vi } from 'vitest';
import { Batches } from '../../services/api/transfer/batches.ts';
import { ImportTally } from '../../services/api/transfer/tally.ts';

test('other requests get a turn between rows that are small but slow to judge', async () => {
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const order = [];
  const importer = {
    *judge() {
      now += 50;
      order.push('row');
      setImmediate(() => order.push('request'));
      yield { skip: 'invalid' };
    },
    write: async () => [],
  };
  async function* rows() {
    yield [1, 2].map((line) => ({ line, values: {}, size: 10 }));
  }
  await new Batches(importer, new ImportTally({}), async () => {}).run(rows());
  expect(order).toEqual(['row', 'request', 'row', 'request']);
});

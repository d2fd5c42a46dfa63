import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks';
import { expect, test } from 'vitest';
import { dropDeprecatedBindProperty } from '../../services/cli/node/lean-bind.ts';
import { patchesFor } from '../../services/cli/node/workers.ts';
import { keepStreamTablesYoung } from '../../shared/providers/http2/young-tables.ts';

test('a patch is applied only on the versions of Node where it was tested', () => {
  expect(['20.19.0', '22.12.0', '23.0.0', '24.1.0', '26.0.0', '99.0.0'].map(patchesFor)).toEqual([
    [dropDeprecatedBindProperty, keepStreamTablesYoung],
    [dropDeprecatedBindProperty, keepStreamTablesYoung],
    [],
    [dropDeprecatedBindProperty, keepStreamTablesYoung],
    [keepStreamTablesYoung],
    [],
  ]);
});

test('a bound function keeps its context, its this, its arguments and its length', () => {
  dropDeprecatedBindProperty();
  const storage = new AsyncLocalStorage();
  function report(first, second) {
    return [storage.getStore(), this, first, second];
  }
  const [free, fixed] = storage.run('inside', () => [
    AsyncResource.bind(report),
    AsyncResource.bind(report, 'x', 'own'),
  ]);
  expect(free.call('given', 1, 2)).toEqual(['inside', 'given', 1, 2]);
  expect(fixed.call('given', 1, 2)).toEqual(['inside', 'own', 1, 2]);
  expect(free).toHaveLength(2);
  expect(free).not.toHaveProperty('asyncResource');
});

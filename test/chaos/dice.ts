import { hash } from 'node:crypto';

/** Random choices that follow from `seed`. */
export function dice(seed: string) {
  let throws = 0;
  const below = (limit: number) => hash('sha256', `${seed} ${throws++}`, 'buffer').readUInt32BE() % limit;
  return {
    below,
    oneIn: (count: number) => below(count) === 0,
    pick: <Item>(items: readonly Item[]) => items[below(items.length)] as Item,
  };
}

export type Dice = ReturnType<typeof dice>;

import { type ReactNode, useState } from 'react';
import { number } from '../words/format.ts';
import { Bar } from './Bar.tsx';
import { Button } from './Button.tsx';

const FIRST_ROWS = 6;

interface Props {
  rows: [key: string, amount: number][];
  nameOf?(key: string): string;
}

export function BarList({ rows, nameOf = String }: Props): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const largest = rows.reduce((most, [, amount]) => Math.max(most, amount), 0);
  if (rows.length === 0) return <p className="muted">None yet.</p>;
  return (
    <div>
      <ul className="bar-list">
        {(isWhole ? rows : rows.slice(0, FIRST_ROWS)).map(([key, amount]) => (
          <li key={key}>
            <span className="truncate" title={nameOf(key)}>
              {nameOf(key)}
            </span>
            <Bar parts={{ info: amount }} total={largest} />
            <span>{number(amount)}</span>
          </li>
        ))}
      </ul>
      {rows.length > FIRST_ROWS && (
        <Button look="quiet" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? 'Show fewer' : `Show all ${number(rows.length)}`}
        </Button>
      )}
    </div>
  );
}

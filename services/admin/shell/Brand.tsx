import type { ReactNode } from 'react';

export function Brand(): ReactNode {
  return (
    <div className="brand">
      <img src="/logo.svg" alt="" width={28} height={28} />
      Salvo
    </div>
  );
}

/** A screen of its own, for before there is an app to show. */
export function LonePage({ children }: { children: ReactNode }): ReactNode {
  return (
    <main className="gate">
      <div className="card stack">
        <Brand />
        {children}
      </div>
    </main>
  );
}

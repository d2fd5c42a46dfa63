import { type ReactNode, useId, useLayoutEffect, useRef } from 'react';
import { createPortal } from 'react-dom';
import { Button } from './Button.tsx';
import { RepeatingNotice } from './ConfirmationNotices.tsx';
import { ErrorNotice } from './Notice.tsx';

interface Props {
  title: string;
  onClose(): void;
  /** What Enter and the submit button among `actions` do. */
  onSubmit?(): void;
  actions?: ReactNode;
  closeLabel?: string;
  error?: Error | null;
  /** Why it cannot be submitted. It takes the error's place, and stays in sight with the buttons. */
  obstacle?: ReactNode;
  /** What to read before submitting. It stays in sight too. */
  warning?: ReactNode;
  children?: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({
  title,
  onClose,
  onSubmit,
  actions,
  closeLabel = 'Close',
  error,
  obstacle,
  warning,
  children,
}: Props): ReactNode {
  const titleId = useId();
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    // Closing before removal hands the focus back to the button that opened it.
    return () => dialog?.close();
  }, []);
  // One dialog may open another. Forms cannot nest, and React hands the inner one's events on to the outer.
  return createPortal(
    <dialog ref={ref} aria-labelledby={titleId} onClose={({ target }) => target === ref.current && onClose()}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          onSubmit?.();
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <div className="stack dialog-foot">
          <RepeatingNotice />
          {obstacle || (error ? <ErrorNotice error={error} /> : warning)}
          <div className="row end">
            <Button onClick={onClose}>{closeLabel}</Button>
            {actions}
          </div>
        </div>
      </form>
    </dialog>,
    document.body,
  );
}

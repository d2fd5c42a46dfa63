// Chooses the scripts whose reply Salvo never gets, although Redis ran them.
import type { Link } from '../../relay.ts';

export class ReplyLoss {
  /** Only replies that Redis really gave. */
  lost = 0;
  private readonly markers = new Set<string>();

  /** Loses the reply to the next script that has `marker` in an argument. Any script has the empty marker. */
  loseNext(marker = '') {
    this.markers.add(marker);
  }

  /** Forgets the markers that no script has had. */
  stop() {
    this.markers.clear();
  }

  consider([command = '', _script, ...args]: string[], link: Link) {
    if (this.markers.size === 0 || !/^eval/i.test(command)) return;
    const marker = [...this.markers].find((text) => args.some((arg) => arg.includes(text)));
    if (marker === undefined) return;
    this.markers.delete(marker);
    let isCounted = false;
    link.loseReplies(() => {
      if (!isCounted) this.lost++;
      isCounted = true;
    });
  }
}

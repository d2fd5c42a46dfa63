// A vendor's file may hold the devices of several apps, such as a staging build beside the real one.
import type { App } from '../../../shared/config/config.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import type { Platform } from '../../../shared/domain/common/fields.ts';
import type { Device } from './formats/format.ts';

const MAX_NAMED = 20;

export class SourceApps {
  private readonly bundleId: string | undefined;
  private readonly chosen: Set<string>;
  /** Devices that were let in, by platform and app. One app may have another name on each platform. */
  private readonly counts = new Map<Platform, Map<string, { name: string; count: number }>>();

  constructor(app: App, fromApp: string | string[] = []) {
    this.bundleId = app.apns?.topic;
    this.chosen = new Set([fromApp].flat().map((name) => name.trim().toLowerCase()));
  }

  /** Why the device is another app's, if it is known to be. */
  objectionTo({ sourceApp, bundleId }: Device, platform: Platform): string | undefined {
    const given = bundleId || sourceApp;
    if (typeof given !== 'string' || !given) return undefined;
    const name = JSON.stringify(given.slice(0, 160));
    if (this.chosen.size > 0) {
      return this.chosen.has(given.toLowerCase()) ? undefined : `${name} is not among the apps that you named`;
    }
    if (platform === 'ios' && bundleId && this.bundleId && given.toLowerCase() !== this.bundleId.toLowerCase()) {
      return `${name} is not this app's apns.topic, ${this.bundleId}`;
    }
    const counts = this.counts.get(platform) ?? new Map();
    this.counts.set(platform, counts);
    const entry = counts.get(name.toLowerCase()) ?? { name, count: 0 };
    entry.count++;
    if (counts.size < MAX_NAMED) counts.set(name.toLowerCase(), entry);
    return undefined;
  }

  /** Devices are being let in on trust that the file has one app for each platform. */
  get isGuessing(): boolean {
    return this.counts.size > 0;
  }

  /** Nothing in such a file says which of its apps is this one. */
  ambiguity(): SalvoError | undefined {
    if ([...this.counts.values()].every(({ size }) => size === 1)) return undefined;
    const lists = [...this.counts].map(([platform, counts]) => {
      return `${[...counts.values()].map(({ name, count }) => `${name} (${count})`).join(', ')} on ${platform}`;
    });
    const advice = 'Name each one to import with --from-app, fromApp or "Only these apps" in the panel.';
    return new SalvoError('invalid-input', `The file has devices of several apps: ${lists.join(', and ')}. ${advice}`);
  }
}

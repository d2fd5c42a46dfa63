// Which of an audience's subscribers the app has credentials for. Firing, editing and rehearsing all ask here.
import type { App } from '../config/config.ts';
import type { Filter } from '../domain/audiences/audience.ts';
import { mayMatchOn } from '../domain/audiences/narrowing.ts';
import type { Broadcast } from '../domain/broadcasts/broadcast.ts';
import type { Platform } from '../domain/common/fields.ts';
import { PLATFORMS } from '../domain/common/fields.ts';
import { type NamedRoute, routesOf } from '../providers/registry.ts';
import { countActive, type PlatformTotals } from '../store/subscribers/totals.ts';

export interface Coverage extends Pick<Broadcast, 'platforms' | 'leftOut' | 'unserved'> {
  /** The routes, other than each platform's own, that have credentials and subscribers. */
  alsoThrough: NamedRoute[];
  /** Those that have credentials and no subscriber yet, on platforms that are not sent to otherwise. */
  idle: NamedRoute[];
  /** Subscribers of the wanted platforms who can be sent to. */
  reachable: number;
}

export function coverageOf(app: App, filter: Filter, totals: PlatformTotals): Coverage {
  const named = filter.platforms;
  const coverage: Coverage = { platforms: [], leftOut: [], unserved: {}, alsoThrough: [], idle: [], reachable: 0 };
  for (const platform of PLATFORMS.filter((platform) => mayMatchOn(filter, platform))) {
    const routes = routesOf(platform);
    const sizeOf = ({ service }: NamedRoute): number => countActive(totals, platform, service);
    // Credentials for Android alone do not make an app one for iPhones, until an iPhone has such a token.
    const used = routes.filter((route) => app[route.key] && (!route.takes || sizeOf(route) > 0));
    const missing = routes.filter(({ key }) => !app[key]);
    const missed = missing.find(sizeOf);
    if (used.length > 0) coverage.platforms.push(platform);
    else coverage.idle.push(...routes.filter(({ key }) => app[key]));
    if (missed || (named && used.length === 0)) coverage.leftOut.push(platform);
    const unserved = missed ?? missing[0];
    if (unserved && routes.length > 1) coverage.unserved = { ...coverage.unserved, [platform]: unserved.service };
    coverage.alsoThrough.push(...used.filter(({ takes }) => takes));
    for (const route of used) coverage.reachable += sizeOf(route);
  }
  return coverage;
}

export function leftOutProblem(app: string, platform: Platform, { unserved }: Pick<Broadcast, 'unserved'>): string {
  const { key, takes, payload } = routesOf(platform).find(
    ({ service }) => service === (unserved?.[platform] ?? ''),
  ) as NamedRoute;
  const who = takes ? `${platform} subscribers with ${payload.name} tokens` : `${platform} subscribers`;
  return `${who} are left out, because there are no credentials at apps.${app}.${key}.`;
}

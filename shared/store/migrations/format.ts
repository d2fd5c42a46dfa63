// The record that says how a Redis is laid out.
import { SalvoError } from '../../domain/common/errors.ts';
import { keys } from '../keys.ts';
import type { Connection } from '../redis/connect.ts';
import { Transaction } from '../redis/transaction.ts';

/** Raise it, with a migration, whenever what a released Salvo stores changes shape. */
export const FORMAT_VERSION = 3;

export interface Format {
  shardCount: number;
  firstShards: number;
  wasEmpty: boolean;
  /** False for an older format, and until a migration from one has ended. */
  isCurrent: boolean;
}

export function newerFormatFault(version: number): string | undefined {
  if (version <= FORMAT_VERSION) return undefined;
  return `This Redis holds Salvo's format ${version}, and this Salvo reads up to ${FORMAT_VERSION}. Upgrade Salvo.`;
}

/** Stores the format unless Redis has one, in which case it must be readable. */
export async function settleFormat(redis: Connection, wantedShards: number): Promise<Format> {
  const [wasEmpty, , [version, shards, firstShards, migratingSince, restoringSince]] = (await new Transaction()
    .add('HSETNX', keys.format, 'version', FORMAT_VERSION)
    .add('HSETNX', keys.format, 'shards', wantedShards)
    .add('HMGET', keys.format, 'version', 'shards', 'firstShards', 'migratingSince', 'restoringSince')
    .replies(redis, 'running-work')) as [number, number, (string | null)[]];
  const fault = newerFormatFault(Number(version));
  if (fault) throw new SalvoError('conflict', fault);
  if (restoringSince) {
    throw new SalvoError(
      'conflict',
      'A restore into this Redis has not ended. Wait for it, or run `salvo restore` again.',
    );
  }
  return {
    shardCount: Number(shards),
    firstShards: Number(firstShards ?? shards),
    wasEmpty: wasEmpty === 1,
    isCurrent: Number(version) === FORMAT_VERSION && !migratingSince,
  };
}

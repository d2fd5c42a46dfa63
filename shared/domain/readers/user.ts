import { z } from 'zod';
import { tagValueSchema } from '../common/fields.ts';
import { subscriberSchema, tagChangesSchema, topicsSchema } from './subscriber.ts';

export const userSchema = z.object({
  userId: z.string(),
  attributes: z.record(z.string(), tagValueSchema),
  devices: z.array(subscriberSchema).describe('Those on which the user is signed in.'),
  signedOutDevices: z
    .array(subscriberSchema)
    .optional()
    .describe('Those on which they were the last to be signed in, if any. An erasure removes these too.'),
});
export type User = z.infer<typeof userSchema>;

export const userFieldsSchema = z.strictObject({
  attributes: tagChangesSchema.nullish().describe('Merged by key. null removes one, or all.'),
  addTopics: topicsSchema.optional(),
  removeTopics: topicsSchema.optional(),
  optedOut: z.boolean().optional(),
});
export type UserFields = z.infer<typeof userFieldsSchema>;

export const erasureSchema = z.object({
  devices: z.int().describe('Those on which the user is signed in, or was the last to be.'),
  attributes: z.int(),
  auditTarget: z.string().describe('The keyed hash of the id under which the audit log has its erasures.'),
});
export type Erasure = z.infer<typeof erasureSchema>;

/** In the reply to an erasure: how many devices were erased. */
export const ERASED_HEADER = 'salvo-erased-devices';

import { opens } from './format-2/opens.ts';
import { personalPushes } from './format-2/personal-pushes.ts';
import { readers } from './format-2/readers.ts';
import { stories } from './format-2/stories.ts';
import { FORMAT_3_STEPS } from './format-3/steps.ts';
import type { MigrationStep } from './step.ts';

/** By format, the steps that lead to it from the one before, in the order in which they run. */
export type Steps = Record<number, MigrationStep[]>;

export const STEPS: Steps = { 2: [readers, personalPushes, stories, opens], 3: FORMAT_3_STEPS };

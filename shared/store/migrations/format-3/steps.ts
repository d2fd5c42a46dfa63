import type { MigrationStep } from '../step.ts';
import { erasures } from './erasures.ts';
import { merges } from './merges.ts';
import { rejectedTotals } from './rejected-totals.ts';
import { userLists } from './user-lists.ts';

/** From format 2 to format 3, in the order in which they run. Each has a file in this folder. */
export const FORMAT_3_STEPS: MigrationStep[] = [merges, rejectedTotals, userLists, erasures];

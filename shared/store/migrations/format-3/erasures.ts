// In format 2 only attributes made a sign-in look its user up. Now an erasure does too, so that their return is noted.
import { keys } from '../../keys.ts';
import { noteUsers } from '../../subscribers/attributes.ts';
import type { MigrationStep } from '../step.ts';

export const erasures: MigrationStep = {
  name: 'apps with erasures',
  run: (db) =>
    db.walk(keys.hasErasures('*'), (found) =>
      Promise.all(found.map((key) => noteUsers(db, key.split(':')[3] as string))),
    ),
};

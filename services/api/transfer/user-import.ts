// What an import of users does with a row. It changes users and the devices that they have, and makes no device.
import { z } from 'zod';
import type { App } from '../../../shared/config/config.ts';
import { describeIssues, invalidField, SalvoError, WITH_RENAMES } from '../../../shared/domain/common/errors.ts';
import { userIdSchema } from '../../../shared/domain/common/fields.ts';
import { userFieldsSchema } from '../../../shared/domain/readers/user.ts';
import type { Store } from '../../../shared/store/store.ts';
import { changeUsers, type UserChange, type UserResult } from '../../../shared/store/subscribers/users.ts';
import type { Importer } from './batches.ts';
import { GARBLED, garbledPaths, isRounded, ROUNDED, unreadStatus } from './damage.ts';
import { isBlank } from './formats/spellings.ts';
import { type FileUser, USER_FILES } from './formats/user-files.ts';
import type { ImportFile } from './import-file.ts';
import { type ImportUpload, runImport } from './importer.ts';
import type { ImportTally } from './tally.ts';

export const ERASED = 'the user was erased, so only a sign-in or `salvo users set` can bring them back';

const userRow = z.compile(userFieldsSchema.extend({ userId: userIdSchema }));

export function checkedUser(fields: unknown): UserChange {
  const result = userRow.safeParse(fields, WITH_RENAMES);
  if (!result.success) throw new SalvoError('invalid-input', describeIssues(result.error.issues));
  return result.data;
}

export function importUsers(store: Store, app: App, upload: ImportUpload): Promise<ImportTally> {
  const { dryRun, overwrite } = upload.options;
  let likelyNew = false;

  const importerFor = (
    { format, syntax }: ImportFile<FileUser>,
    tally: ImportTally,
  ): Importer<UserChange, UserResult> => ({
    *judge(values, { line, garbled }) {
      for (const user of format.read(values)) {
        const [field] = (garbled && garbledPaths(user.fields)[0]) || [];
        if (field) throw invalidField(String(field), GARBLED);
        if (syntax === 'csv' && isRounded(user)) throw invalidField('userId', ROUNDED);
        if (isBlank(user.fields.userId)) throw invalidField('userId', 'required');
        if (user.unreadColumn) tally.warn(line, unreadStatus(user.unreadColumn));
        const change = checkedUser(user.fields);
        yield { changes: [change], key: change.userId };
      }
    },
    async write(changes) {
      const results = await changeUsers(store, app.name, changes, { imported: true, overwrite, dryRun, likelyNew });
      likelyNew = results.every((result) => result.outcome !== 'refused' && result.wasNew);
      return results;
    },
    count(place, _verdict, result) {
      if (result.outcome === 'refused') tally.skip(place, 'invalid', result.error.message);
      else if (result.isErased) tally.skip(place, 'erased', ERASED);
      else tally.store(place, result);
    },
  });
  return runImport(upload, USER_FILES, importerFor);
}

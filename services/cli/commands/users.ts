import { type Command, Option } from 'commander';
import type { Subscriber, TagValue, User, UserPush } from '../../../shared/client/index.ts';
import { invalidField, SalvoError } from '../../../shared/domain/common/errors.ts';
import { type AppOptions, connectApp, withAppOptions } from '../client/connect.ts';
import { repeated } from '../options.ts';
import { plain, print, table } from '../terminal/text.ts';

interface SetOptions extends AppOptions {
  unset?: string[];
  addTopic?: string[];
  removeTopic?: string[];
  optOut?: boolean;
  optIn?: boolean;
}

function describeUser({ userId, attributes, devices, signedOutDevices }: User): string {
  const row = ({ id, active, optedOut, lastSeenAt, topics }: Subscriber): string[] => [
    id,
    optedOut ? 'opted out' : active ? 'active' : 'retired',
    lastSeenAt?.slice(0, 10) ?? 'unknown',
    topics.join(', '),
  ];
  const listed = (heading: string, some: Subscriber[]): string =>
    table([[heading, 'state', 'last seen', 'topics'], ...some.map(row)]);
  const values = Object.entries(attributes).map(([key, value]) => [key, JSON.stringify(value)]);
  return [
    table([['user', userId], ...values]),
    devices.length > 0 ? listed('device', devices) : 'Signed in on no device.',
    ...(signedOutDevices ? [listed('signed out of', signedOutDevices)] : []),
  ].join('\n\n');
}

function describePushes({ pushes }: { pushes: UserPush[] }): string {
  const rows = pushes.map(({ at, id, kind, opened, message }) => [
    at,
    id,
    kind,
    opened ? 'yes' : 'no',
    message.title ?? message.body ?? '',
  ]);
  return rows.length > 0 ? table([['sent', 'id', 'kind', 'opened', 'text'], ...rows]) : 'No pushes are on record.';
}

/** A value is a number or a boolean only if it is written just as one would be, so 007 stays text. */
function attributeIn(pair: string): [string, TagValue] {
  const [, key, text = ''] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
  if (!key) throw invalidField('attribute', `write ${JSON.stringify(pair)} as KEY=VALUE, such as plan=premium`);
  return [key, [true, false, Number(text) || 0].find((value) => JSON.stringify(value) === text) ?? text];
}

export function define(command: Command): void {
  command.description('Show, change and erase users.');
  const about = (name: string): Command => withAppOptions(command.command(name)).argument('<userId>', 'the user');

  about('show')
    .description("show a user's attributes and devices")
    .action(async (userId: string, options: AppOptions) => {
      print(options, await (await connectApp(options)).user(userId), describeUser);
    });

  about('pushes')
    .description('list what a user was sent, newest first')
    .action(async (userId: string, options: AppOptions) => {
      const pushes: UserPush[] = [];
      for await (const push of (await connectApp(options)).results.userPushes(userId, { limit: 100 }))
        pushes.push(push);
      print(options, { pushes }, describePushes);
    });

  about('set')
    .description('set attributes, or the topics and opt-out of all their devices')
    .argument('[attributes...]', 'each as KEY=VALUE')
    .option('--unset <key>', 'remove this attribute; repeat for several', repeated)
    .option('--add-topic <topic>', 'repeat for several', repeated)
    .option('--remove-topic <topic>', 'repeat for several', repeated)
    .addOption(new Option('--opt-out', 'send their devices nothing more').conflicts('optIn'))
    .option('--opt-in', 'undo an opt-out')
    .action(async (userId: string, pairs: string[], options: SetOptions) => {
      const { unset = [], addTopic, removeTopic, optOut, optIn } = options;
      const changes = [...pairs.map(attributeIn), ...unset.map((key) => [key, null])];
      const user = await (await connectApp(options)).updateUser(userId, {
        attributes: changes.length > 0 ? Object.fromEntries(changes) : undefined,
        addTopics: addTopic,
        removeTopics: removeTopic,
        optedOut: optIn ? false : optOut,
      });
      print(options, user, describeUser);
    });

  about('erase')
    .description('erase a user, with their attributes and devices; fails if there was none')
    .action(async (userId: string, options: AppOptions) => {
      const app = await connectApp(options);
      const found = await app.previewErasure(userId);
      const erased = { ...found, devices: await app.eraseUser(userId) };
      const wasKnown = erased.devices + erased.attributes > 0;
      if (wasKnown || options.json) {
        print(options, erased, ({ devices, attributes }) =>
          plain(`Erased from ${app.name}. Devices: ${devices}. Attributes: ${attributes}.`),
        );
      }
      if (wasKnown) return;
      // It stands all the same, because a request may come before the file that would bring the user in.
      throw new SalvoError(
        'not-found',
        `${app.name} had no device or attribute of ${JSON.stringify(userId)}, but imports will now skip that id as erased. ` +
          'If you mistyped it, undo that by giving the id any attribute: salvo users set ID KEY=VALUE',
      );
    });
}

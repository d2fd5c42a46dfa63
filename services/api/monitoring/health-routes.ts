import type { FastifyInstance, FastifySchema } from 'fastify';
import { prometheusContentType } from 'prom-client';
import { z } from 'zod';
import type { Role } from '../../../shared/domain/access/access.ts';
import { SalvoError } from '../../../shared/domain/common/errors.ts';
import { isOutage } from '../../../shared/store/redis/faults.ts';
import type { Context } from '../context.ts';
import { metricsText, readMetrics } from './metrics.ts';
import { assertReady } from './readiness.ts';

const OK = { status: 'ok' };

function described(operationId: string, summary: string, reply: object): FastifySchema {
  return { tags: ['System'], operationId, summary, response: { 200: reply } };
}

export function healthRoutes(
  server: FastifyInstance,
  context: Context,
  { group, metricsRoles }: { group?: string; metricsRoles: Role[] | 'anyone' },
): void {
  const ok = z.object({ status: z.literal('ok') });

  server.get('/healthz', {
    config: { roles: 'anyone' },
    schema: described('checkHealth', 'Say that the process is alive', ok),
    handler: async () => OK,
  });

  server.get('/readyz', {
    config: { roles: 'anyone' },
    schema: described('checkReadiness', 'Say whether the process can do its work', ok),
    handler: () => assertReady(context.store, group).then(() => OK),
  });

  server.get('/metrics', {
    config: { roles: metricsRoles },
    schema: described('readMetrics', 'Read the metrics', {
      description: "Prometheus's text format.",
      content: { 'text/plain': { schema: z.string() } },
    }),
    async handler({ caller }, reply) {
      if (caller?.apps) throw new SalvoError('forbidden', 'The metrics cover every app. Use a key that does too.');
      return reply.type(prometheusContentType).send(await metricsText(await readMetrics(context, group)));
    },
    // Without Redis a key cannot be checked either, and this answer tells no more than /readyz does.
    async errorHandler(error, _request, reply) {
      if (!isOutage(error)) throw error;
      return reply
        .code(200)
        .type(prometheusContentType)
        .send(await metricsText());
    },
  });
}

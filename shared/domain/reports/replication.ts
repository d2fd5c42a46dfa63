// What Salvo says about Redis's masters and replicas.

/** A change of master that may have lost the writes between `from` and `to`. */
export interface RedisIncident {
  id: string;
  cause: 'failover' | 'restart';
  from: number;
  to: number;
}

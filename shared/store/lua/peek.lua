-- A bounded look at a lane's work: all its jobs if they are few, and otherwise those that a dead worker may have held.
-- Such a job is under a lapsed lease, or has been put back at the front of its queue.
-- KEYS: jobs, send-leases, send-due. call: now, limit
-- Returns 1 if these are all the jobs, the jobs that wait, and those whose lease has lapsed.
local call = cjson.decode(ARGV[1])
local jobs, leases, due = KEYS[1], KEYS[2], KEYS[3]

local lapsed = {}
for position, id in ipairs(redis.call('ZRANGEBYSCORE', leases, '-inf', call.now, 'LIMIT', 0, 10 * call.limit)) do
  lapsed[position] = redis.call('HGET', jobs, id)
end
if redis.call('HLEN', jobs) <= call.limit then return { 1, redis.call('HVALS', jobs), lapsed } end

local adopted = {}
for _, id in ipairs(redis.call('ZRANGE', due, 0, call.limit - 1)) do
  local job = redis.call('HGET', jobs, id)
  if cjson.decode(job).faults == 0 then break end
  table.insert(adopted, job)
end
return { 0, adopted, lapsed }

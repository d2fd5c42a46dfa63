-- Leases up to `want` due pushes of one queue. Small jobs merge, and a large one is cut. The work is stored under the
-- lease, so the same call again gets the same work.
-- call: queue, lease, leaseMs, want, node, adopts, plannedAt; to take from anywhere and not from the front: sample
-- Returns the queue's next due time (-1 for none), the job or nil, 1 for a sample of the whole audience, 1 if the lane
-- is cancelled, and for a scan the id at which it ends.
--- include lane
--- include items

local MAX_JOBS = 200
local queue = call.queue

-- Whoever held these is gone, and any of their pushes may have left.
local function adoptLapsed()
  for _, id in ipairs(redis.call('ZRANGEBYSCORE', leases[queue], '-inf', now, 'LIMIT', 0, 20)) do
    local job = removeJob(id)
    redis.call('ZREM', leases[queue], id)
    job.faults = job.faults + 1
    count('repeated', job.size)
    enqueue(queue, job, math.min(now, firstScore(due[queue])) - 1)
  end
end

local function horizon()
  if isRejected(queue) and (isFlushing() or redis.call('HEXISTS', ledger, 'sealed') == 1) then return '-inf' end
  if isFlushing() then return '+inf' end
  if queue ~= 'scan' then return now end
  if isBacklogged() then return '-inf' end
  -- Twice, because the neighbour's clock may be a little behind that of the node that handed over.
  return redis.call('HGET', ledger, 'turn') == call.node and now + 2 * HANDOFF_MS or now
end

local function hasSeenAll()
  return counted('scanned') >= counted('maxId') and
    (queue == 'send' or math.min(firstScore(due.send), firstScore(due.later)) > now)
end

-- The key to take from, the ids of its jobs, and how far into the first one to start, from 0 to 1.
local function choose()
  local key, limit = due[queue], horizon()
  if not call.sample then
    local ids = redis.call('ZRANGEBYSCORE', key, '-inf', limit, 'LIMIT', 0, MAX_JOBS)
    if #ids > 0 or queue ~= 'send' then return key, ids, 0 end
    return due.later, redis.call('ZRANGE', due.later, 0, MAX_JOBS - 1), 0
  end
  local total = redis.call('ZCOUNT', key, '-inf', limit)
  local later = queue == 'send' and redis.call('ZCARD', due.later) or 0
  if total + later == 0 then return key, {}, 0 end
  redis.call('HSETNX', ledger, 'sampled', 1)
  local place = call.sample.draw * (total + later)
  local isLater = place >= total
  -- Ids rise with registration, and the scan puts them in order.
  if call.sample.newestFirst and hasSeenAll() then
    isLater = total == 0 or (later > 0 and call.sample.draw < 0.5)
    place = isLater and total + later or total
  end
  if isLater then key, place, total = due.later, place - total, later end
  local rank = math.min(math.floor(place), total - 1)
  return key, redis.call('ZRANGE', key, rank, rank), place - rank
end

local function takeDue()
  local taken
  local key, ids, into = choose()
  for _, id in ipairs(ids) do
    local job = cjson.decode(redis.call('HGET', jobs, id))
    if taken and (job.note ~= taken.note or job.faults > 0 or taken.size + job.size > call.want) then break end
    taken = taken or { account = 'pending', items = '', size = 0, note = job.note, faults = job.faults }
    local part, size = job.items, job.size
    if size > call.want then
      size = call.want
      part, job.items = cut(part, math.min(math.floor(into * job.size), job.size - size), size)
      job.size = job.size - size
      redis.call('HSET', jobs, id, cjson.encode(job))
    else
      redis.call('HDEL', jobs, id)
      redis.call('ZREM', key, id)
      if job.faults > 0 then redis.call('SREM', buried, id) end
      if isRejected(queue) then count('rejectedJobs', -1) end
    end
    taken.items, taken.size = join(taken.items, part), taken.size + size
    if job.account ~= 'pending' then
      count(job.account, -size)
      count('pending', size)
    end
    if job.faults > 0 or taken.size >= call.want then break end
  end
  if not taken then return end
  lease(queue, call.lease, taken)
  if queue == 'scan' then redis.call('HDEL', ledger, 'turn') end
end

if isForeign() then return { -1, false, 0, 0, 0 } end
if redis.call('HEXISTS', jobs, call.lease) == 0 then
  if call.adopts and leases[queue] then adoptLapsed() end
  takeDue()
end
local nextDueAt = (call.sample or not leases[queue]) and scheduleLane()[queue] or schedule(queue)
return {
  nextDueAt,
  redis.call('HGET', jobs, call.lease),
  call.sample and hasSeenAll() and 1 or 0,
  isFlushing() and 1 or 0,
  queue == 'scan' and counted('maxId') or 0,
}

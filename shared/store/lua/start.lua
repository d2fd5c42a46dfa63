-- Starts a broadcast's chain on a lane unless it has started before, and carries a cancel or the end to the lane.
-- Its own keys are the last subscriber id, which becomes the chain's fixed end, the ids that a restore has moved
-- to other shards, which the chain starts after, and the jumps in the ids. The last two count as scanned at once.
-- call: puts (the chain's first step), flush (makes every waiting job due, so that it can be counted off),
--       seal (if the lane is drained, no change of scope may give it work again),
--       mayGrow (it has a chain even without subscribers, as some may come in time)
-- Returns 1 if the lane is drained: its chain has ended and no push waits.
--- include lane

local maxId = tonumber(redis.call('GET', KEYS[LANE_KEYS + 1])) or 0
if redis.call('HSETNX', ledger, 'maxId', maxId) == 1 and (maxId > 0 or call.mayGrow) then
  local movedId = tonumber(redis.call('ZREVRANGE', KEYS[LANE_KEYS + 2], 0, 0, 'WITHSCORES')[2]) or 0
  call.puts[1].job.items = string.format('%d', movedId)
  local idsBefore = movedId
  local jumps = redis.call('HGETALL', KEYS[LANE_KEYS + 3])
  for at = 1, #jumps, 2 do
    local from = tonumber(jumps[at])
    if from and from >= movedId then idsBefore = idsBefore + jumps[at + 1] - from end
  end
  count('idsBefore', idsBefore)
  count('scanned', idsBefore)
  putAll(call.puts)
end
if call.flush then redis.call('HSETNX', ledger, 'flush', 1) end
scheduleLane()
if not isDrained() then return 0 end
if call.seal then redis.call('HSETNX', ledger, 'sealed', 1) end
return 1

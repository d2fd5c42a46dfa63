-- Removes a broadcast's lane, and lets its ledger expire. Its own key is the shard's list of lanes.
-- call: lingerMs; plannedAt, to spare a lane that another record has made since the caller looked
-- Returns 0 if the lane has a side queue that the call does not name, and otherwise 1.
--- include lane
--- include remove-work

if isForeign() then return 1 end
local isDone = isDrained()
if not removeWork() then return 0 end
-- Its counts no longer add up, so no record may take them for its own.
if not isDone then redis.call('HSET', ledger, 'plannedAt', -1) end
redis.call('PEXPIRE', ledger, call.lingerMs, 'NX')
redis.call('SREM', KEYS[LANE_KEYS + 1], call.lane)
return 1

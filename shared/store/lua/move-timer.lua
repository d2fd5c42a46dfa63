-- Moves or removes a timer, provided that its time is still within a range. This takes, renews and ends a lease.
-- KEYS[1]                     the timers of one kind
-- call.member                 the timer
-- call.earliest, call.latest  the range; without `earliest` it has no start
-- call.to                     its new time, or none to remove it
-- Returns 1, or false if the timer is gone or outside the range.
local call = cjson.decode(ARGV[1])
local dueAt = tonumber(redis.call('ZSCORE', KEYS[1], call.member))
if not dueAt or dueAt < (call.earliest or dueAt) or dueAt > call.latest then return false end
if call.to then redis.call('ZADD', KEYS[1], call.to, call.member) else redis.call('ZREM', KEYS[1], call.member) end
return 1

-- Gives out ids in a row, after jumping past any that may have been given out in writes that were lost.
-- KEYS  the shard's record of its master, the place's last id, and its jumps
-- call  count, idsPerMs, slackMs, and jumpedField (of the jumps: how much of the shard's doubt they cover)
-- Returns the last of the ids.
--- include master
local call = cjson.decode(ARGV[1])
local master, lastId, jumps = KEYS[1], KEYS[2], KEYS[3]

local doubtMs = checkMaster(master)
local owedMs = doubtMs - (tonumber(redis.call('HGET', jumps, call.jumpedField)) or 0)
if owedMs > 0 then
  local length = (owedMs + call.slackMs) * call.idsPerMs
  local to = redis.call('INCRBY', lastId, length)
  redis.call('HSET', jumps, to - length, to, call.jumpedField, doubtMs)
end
return redis.call('INCRBY', lastId, call.count)

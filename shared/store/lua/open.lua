-- Counts some opens of one broadcast on one shard, each subscriber's only once.
-- KEYS          the broadcast's counters, a day's activity, the outbox, then `call.bitmaps` bitmaps of openers for each
--               open: the broadcast's own, and those of the rest of its story
-- call.opens    bit, and event (JSON, if a webhook wants it). A subscriber's first open in the story adds one to the
--               counters `fields` and to the day's `dayField`. Any other adds one to `laterFields`.
-- call.outbox   the text of an outbox entry before and after its events
-- call.keepMs, call.dayKeepMs
-- Returns how many were new.
local call = cjson.decode(ARGV[1])
local counters, activity, events, new = {}, {}, {}, 0

for position, open in ipairs(call.opens) do
  local own = 4 + (position - 1) * call.bitmaps
  if redis.call('SETBIT', KEYS[own], open.bit, 1) == 0 then
    redis.call('PEXPIRE', KEYS[own], call.keepMs, 'NX')
    local isFirst = true
    for other = own + 1, own + call.bitmaps - 1 do
      isFirst = isFirst and redis.call('GETBIT', KEYS[other], open.bit) == 0
    end
    for _, field in ipairs(isFirst and open.fields or open.laterFields) do counters[field] = (counters[field] or 0) + 1 end
    if isFirst then activity[open.dayField] = (activity[open.dayField] or 0) + 1 end
    events[#events + 1] = open.event
    new = new + 1
  end
end

for field, amount in pairs(counters) do redis.call('HINCRBY', KEYS[1], field, amount) end
for field, amount in pairs(activity) do redis.call('HINCRBY', KEYS[2], field, amount) end
redis.call('PEXPIRE', KEYS[2], call.dayKeepMs, 'NX')
if #events > 0 then redis.call('RPUSH', KEYS[3], call.outbox[1] .. table.concat(events, ',') .. call.outbox[2]) end
return new

-- Removes entries from an outbox, and keeps what failed of them for another try.
-- KEYS         the outbox, and its retries
-- call.groups  entries (as they were read), isRetry (they are in the second key), and failed (each with text and dueAt)
-- A group with failures is left alone if one of its entries has changed, so that no erased user id is written back.
local outbox, retries = KEYS[1], KEYS[2]

local function isUnchanged(group)
  for _, text in ipairs(group.entries) do
    if not redis.call(group.isRetry and 'ZSCORE' or 'LPOS', group.isRetry and retries or outbox, text) then return false end
  end
  return true
end

for _, group in ipairs(cjson.decode(ARGV[1]).groups) do
  if #group.failed == 0 or isUnchanged(group) then
    for _, text in ipairs(group.entries) do
      if group.isRetry then redis.call('ZREM', retries, text) else redis.call('LREM', outbox, 1, text) end
    end
    for _, entry in ipairs(group.failed) do redis.call('ZADD', retries, entry.dueAt, entry.text) end
  end
end
return 1

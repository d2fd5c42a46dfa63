-- Writes one batch's hold on each of its pages, and notes whom it has reached. A repeat changes no count.
-- KEYS: for each page, its holds and its log. Then, for each lane to look at, its send-leases and its jobs.
-- call: holder, now, and for each page: hold (none frees it) and holdMs; stale (other holders to clear);
--       to note whom it reached: lines for a log that is a string, or sets for a sorted one, and keepMs;
--       to read it: looks, and for a sorted log the time `since` which
-- Returns the items of the lanes' leased jobs, and the holds and the log of each page that it looks at.
local call = cjson.decode(ARGV[1])

local function timeAt(text, position)
  return tonumber(string.match(text, '^%w+', position) or '', 36) or math.huge
end

local function appendLines(log, lines, keepMs)
  redis.call('APPEND', log, lines)
  local from = call.now - keepMs
  -- Rewriting a log costs its whole length, so that waits until a quarter of it is out of date.
  if timeAt(redis.call('GETRANGE', log, 0, 15), 1) > from - keepMs / 4 then return end
  local text, position = redis.call('GET', log), 1
  while timeAt(text, position) <= from do position = string.find(text, '\n', position, true) + 1 end
  redis.call('SET', log, string.sub(text, position))
end

-- A time can end in a half, which Lua would round away.
local function exact(time)
  return string.format('%.17g', time)
end

local function addSets(log, sets, keepMs)
  for _, entry in ipairs(sets) do
    local at, set = entry[1], entry[2]
    redis.call('ZADD', log, 'GT', exact(at), set)
    redis.call('ZREMRANGEBYSCORE', log, '-inf', exact(at - keepMs))
  end
end

local function readLog(log, since)
  if since then return redis.call('ZRANGEBYSCORE', log, '(' .. exact(since), '+inf', 'WITHSCORES') end
  return { redis.call('GET', log) or '' }
end

local seen = {}
for position, page in ipairs(call.pages) do
  local holds, log = KEYS[2 * position - 1], KEYS[2 * position]
  for _, holder in ipairs(page.stale or {}) do redis.call('HDEL', holds, holder) end
  if page.hold then
    redis.call('HSET', holds, call.holder, page.hold)
    redis.call('PEXPIRE', holds, page.holdMs)
  else
    redis.call('HDEL', holds, call.holder)
  end
  if page.lines then appendLines(log, page.lines, page.keepMs) end
  if page.sets then addSets(log, page.sets, page.keepMs) end
  if page.lines or page.sets then redis.call('PEXPIRE', log, page.keepMs) end
  if page.looks then table.insert(seen, { redis.call('HGETALL', holds), readLog(log, page.since) }) end
end

local leased = {}
for at = 2 * #call.pages + 1, #KEYS, 2 do
  for _, lease in ipairs(redis.call('ZRANGE', KEYS[at], 0, -1)) do
    table.insert(leased, cjson.decode(redis.call('HGET', KEYS[at + 1], lease)).items)
  end
end
return { leased, seen }

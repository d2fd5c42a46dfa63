-- Stamps a hash tag's record of its master, and notes how that master's replicas are doing.
-- KEYS: the record. Any further key is not touched.
-- Call: { syncsEveryWrite, shiftMs }. Reply: a Stamp, as JSON.
--- include master

-- Longer than a failover takes: until then, a replica that is cut off may yet be promoted.
local PATIENCE_MS = 60000
-- A replica acknowledges once a second.
local LATE_MS = 5000
local MISSED_FOR_MS = 86400000
local MAX_GAPS = 100

local key, call = KEYS[1], cjson.decode(ARGV[1])
local doubtMs, replication, now = checkMaster(key)

local record, incidents, flat = {}, {}, redis.call('HGETALL', key)
for at = 1, #flat, 2 do
  record[flat[at]] = flat[at + 1]
  if string.find(flat[at], '^incident:') then table.insert(incidents, cjson.decode(flat[at + 1])) end
end

-- A replica counts from its first acknowledgement, so not during its first full sync.
local offsets = {}
for ip, port, offset in string.gmatch(replication, 'ip=([^,]*),port=(%d+),state=online,offset=([1-9]%d*)') do
  local name = ip .. ':' .. port
  while offsets[name] do name = name .. '+' end
  offsets[name] = offset
end
local isJoining = string.find(replication, ',offset=0,', 1, true) ~= nil

local replicas = cjson.decode(record.replicas or '{}')
for name, replica in pairs(replicas) do replica.silentSince = replica.silentSince or now end
for name, offset in pairs(offsets) do
  if not replicas[name] or replicas[name].offset ~= offset then replicas[name] = { offset = offset } end
end

local offset = infoField(replication, 'master_repl_offset')
local confirmed, following, late = offset, 0, 0
for name, replica in pairs(replicas) do
  local silentMs = now - (replica.silentSince or now)
  if silentMs < PATIENCE_MS then
    if offsets[name] and silentMs < LATE_MS then following = following + 1 else late = late + 1 end
    if tonumber(offsets[name] or -1) < tonumber(confirmed) then confirmed = offsets[name] or '-1' end
  elseif not offsets[name] then
    replicas[name] = nil
  end
end

local had, hadAt = tonumber(record.had) or 0, tonumber(record.hadAt) or now
if following >= had or now - hadAt > MISSED_FOR_MS then had, hadAt = following, now end
-- A Redis that never had a replica is not written to.
if record.had or next(replicas) then
  redis.call('HSET', key, 'replicas', cjson.encode(replicas), 'following', following, 'late', late, 'had', had, 'hadAt', hadAt)
end

-- Such a Redis is no longer stamped, since each write would cost a sync of its disk.
local connected = tonumber(infoField(replication, 'connected_slaves'))
local isLossless = call.syncsEveryWrite and connected + late == 0
if isLossless and not record.lossless then redis.call('HSET', key, 'lossless', 1) end
if record.lossless and not isLossless then
  redis.call('HDEL', key, 'lossless')
  redis.call('HSET', key, 'at', now)
end

-- New time in doubt is listed as a gap since the stamp that survived, by the clock that broadcasts go by.
if call.shiftMs then
  local seenAt = math.floor(now + call.shiftMs)
  local hasGap = doubtMs > (tonumber(record.listedMs) or 0)
  if hasGap then
    local gaps = cjson.decode(record.gaps or '[]')
    table.insert(gaps, { from = tonumber(record.seenAt) or seenAt, to = seenAt })
    if #gaps > MAX_GAPS then table.remove(gaps, 1) end
    redis.call('HSET', key, 'gaps', cjson.encode(gaps), 'listedMs', doubtMs)
  end
  if hasGap or not (isLossless and record.lossless) then redis.call('HSET', key, 'seenAt', seenAt) end
end

return cjson.encode({
  run = record.run,
  doubtMs = doubtMs,
  offset = offset,
  confirmed = confirmed,
  connected = connected,
  isJoining = isJoining,
  following = following,
  had = had,
  late = late,
  incidents = incidents[1] and incidents,
})

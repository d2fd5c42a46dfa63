-- Notices that a hash tag has a new master, which may lack the old one's last writes. The tag's record is stamped
-- about once a second, and replication keeps order, so all that may be lost came after the stamp that survived.

-- A span is never empty, although the clocks of two servers may differ.
local MIN_DOUBT_MS = 1000

local function infoField(info, name)
  return string.match(info, '\n' .. name .. ':([^\r]*)')
end

local function redisNow()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Why the replication id is new: 'failover', 'restart', 'migration', or nil if no write can have been lost.
local function causeOfChange(old, server, formerId, now)
  local wasReplica = string.find(formerId, '[^0]') ~= nil
  -- A master also takes a new id when its first replica attaches, and when it frees its backlog.
  if not wasReplica and (old.isLossless or old.run == infoField(server, 'run_id')) then return nil end
  local startedAt = now - (infoField(server, 'uptime_in_seconds') - 1) * 1000
  if old.port == infoField(server, 'tcp_port') and startedAt > old.at and not old.isLossless then return 'restart' end
  if formerId ~= old.replid and infoField(server, 'redis_mode') == 'cluster' then return 'migration' end
  return wasReplica and 'failover' or 'restart'
end

-- Stamps the record at `key`. Returns how many milliseconds of the tag's past have ever been in doubt, and then the
-- text of INFO replication and the time. A script that calls it must be allowed to write.
local function checkMaster(key)
  local replication, now = redis.call('INFO', 'replication'), redisNow()
  local replid = infoField(replication, 'master_replid')
  local stored = redis.call('HMGET', key, 'replid', 'at', 'doubtMs', 'run', 'port', 'lossless')
  local old = { replid = stored[1], at = tonumber(stored[2]), run = stored[4], port = stored[5], isLossless = stored[6] }
  local doubtMs = tonumber(stored[3]) or 0

  if replid ~= old.replid then
    local server, formerId = redis.call('INFO', 'server'), infoField(replication, 'master_replid2')
    local run = infoField(server, 'run_id')
    local cause = old.replid and causeOfChange(old, server, formerId, now)
    if cause then
      local from = math.min(old.at, now - MIN_DOUBT_MS)
      -- Of two masters that inherit one stamp, the later must come to more, or both would jump to the same ids.
      doubtMs = redis.call('HINCRBY', key, 'doubtMs', MIN_DOUBT_MS + math.max(0, now - old.at))
      redis.call('HDEL', key, 'lossless')
      if cause ~= 'restart' then redis.call('HDEL', key, 'replicas') end
      if cause == 'migration' then
        redis.call('HSET', key, 'had', 0)
      else
        -- Every tag of this master comes to the same name, so the incident is reported once.
        local id = string.sub(redis.sha1hex(run .. formerId), 1, 16)
        redis.call('HSET', key, 'incident:' .. id, cjson.encode({ id = id, cause = cause, from = from, to = now }))
      end
    end
    redis.call('HSET', key, 'replid', replid, 'run', run, 'port', infoField(server, 'tcp_port'), 'at', now)
  elseif not old.isLossless then
    redis.call('HSET', key, 'at', now)
  end
  return doubtMs, replication, now
end

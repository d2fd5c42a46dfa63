-- Removes all of a lane but its ledger. False, with nothing changed, if it has a side queue that the call does not name.
local function removeWork()
  for _, queue in ipairs(redis.call('SMEMBERS', sideQueues)) do
    if not due[queue] then return false end
  end
  redis.call('DEL', jobs, buried, sideQueues, leases.scan, leases.send)
  for queue, key in pairs(due) do
    redis.call('DEL', key)
    redis.call('ZREM', agenda, queue .. ' ' .. call.lane)
  end
  redis.call('HDEL', ledger, 'rejectedJobs')
  return true
end

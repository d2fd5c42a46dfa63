-- Adds work that no scan has found. Each entry with a receipt has a key of its own, which makes a repeat do nothing.
-- call.entries: puts, and receiptMs if it has a receipt
--- include lane

local key = LANE_KEYS
for _, entry in ipairs(call.entries) do
  if entry.receiptMs then key = key + 1 end
  if not entry.receiptMs or redis.call('SET', KEYS[key], '', 'NX', 'PX', entry.receiptMs) then
    putAll(entry.puts)
    for _, put in ipairs(entry.puts) do count('matched', put.job.size) end
  end
end
schedule('send')
return 1

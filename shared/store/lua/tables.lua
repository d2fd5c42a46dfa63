-- A table is a hash or a sorted set of any size, kept in buckets that are small enough for Redis to pack. Its head
-- counts the entries and the splits. Bucket N splits into 4N+1 to 4N+4, and they split in the order of their numbers,
-- so the count alone says where an entry is. Buckets cannot be declared, so a script that uses them names `absent`.
local FANOUT = 4
-- The last bucket of its size to split has four times as many, and Redis packs up to 128.
local MEAN_ENTRIES = 24
-- Lua cannot pass on 8,000 arguments.
local MOST_ARGUMENTS = 4000
-- A score is a signed number of 32 bits.
local SCORES = 2 ^ 32

local byte, format = string.byte, string.format

-- A position is from 0 up to 1. A hash's fields end in random characters, and a sorted set's scores are random.
local function positionOfField(field)
  local a, b, c, d, e = byte(field, -5, -1)
  return ((((a * 131 + b) * 131 + c) * 131 + d) * 131 + e) % 16777213 / 16777213
end

local function positionOfScore(score)
  return score / SCORES + 0.5
end

-- The first of the buckets that are as wide as this one, and how many those are.
local function levelOf(bucket)
  local first, count = 0, 1
  while first + count <= bucket do first, count = first + count, count * FANOUT end
  return first, count
end

local function countSplits(head)
  return tonumber(redis.call('HGET', head, 'splits')) or 0
end

-- Gives the function from a position to its bucket's key.
local function bucketFinder(head, splits)
  local first, count = levelOf(splits)
  return function(position)
    local place = position * count
    if place >= splits - first then return format('%s:%d', head, first + (place - place % 1)) end
    place = place * FANOUT
    return format('%s:%d', head, first + count + (place - place % 1))
  end
end

local function childOf(head, bucket, child)
  return format('%s:%d', head, bucket * FANOUT + child)
end

local function splitHash(head, bucket, key)
  local flat, parts = redis.call('HGETALL', key), {}
  local _, count = levelOf(bucket)
  for child = 1, FANOUT do parts[child] = {} end
  for at = 1, #flat, 2 do
    local place = positionOfField(flat[at]) * count * FANOUT
    local part = parts[(place - place % 1) % FANOUT + 1]
    local size = #part
    part[size + 1], part[size + 2] = flat[at], flat[at + 1]
  end
  for child, part in ipairs(parts) do
    for from = 1, #part, MOST_ARGUMENTS do
      redis.call('HSET', childOf(head, bucket, child), unpack(part, from, math.min(#part, from + MOST_ARGUMENTS - 1)))
    end
  end
end

-- Each child gets a range of scores, so no member passes through Lua.
local function splitSorted(head, bucket, key)
  local first, count = levelOf(bucket)
  local moved = 0
  for child = 1, FANOUT do
    local bound = ((bucket - first + child / FANOUT) / count - 0.5) * SCORES
    local below = redis.call('ZCOUNT', key, '-inf', format('(%d', bound))
    -- By rank, since some versions of Redis pack the result only if they know its size.
    if below > moved then redis.call('ZRANGESTORE', childOf(head, bucket, child), key, moved, below - 1) end
    moved = below
  end
end

local function splitsFor(size)
  return math.ceil((size / MEAN_ENTRIES - 1) / (FANOUT - 1))
end

-- Counts entries that have come or gone, and splits as many buckets as that calls for.
local function resize(head, splits, change, isSorted)
  if change == 0 then return end
  local wanted = splitsFor(redis.call('HINCRBY', head, 'size', change))
  local split = isSorted and splitSorted or splitHash
  for bucket = splits, wanted - 1 do
    local key = format('%s:%d', head, bucket)
    split(head, bucket, key)
    redis.call('DEL', key)
  end
  if wanted > splits then redis.call('HSET', head, 'splits', wanted) end
end

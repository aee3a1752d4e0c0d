-- Runs a batch: some compare-and-sets, then some commands. It knows no event rule.
-- Replies with the time, the swaps that it refused, and each command's result.
local args, call = ARGV, redis.call
local time = call('TIME')
local now = time[1] * 1000000 + time[2]
-- Whether the times that the batch guessed are close enough to this one.
local timely = tonumber(args[2]) <= now and now <= tonumber(args[3])

-- The commands that this script adds to those of Redis.
local added = {}

-- Changes a count, and deletes one that reaches zero.
function added.count(key, field, change)
  if call('HINCRBY', key, field, change) == 0 then call('HDEL', key, field) end
end

-- Returns a namespace's bytes, and then the size of each lane. It deletes the bytes once
-- the lanes are empty, because a row that was lost could not take its own off.
function added.counts(key, bytes, ...)
  local counts = call('HMGET', key, bytes, ...)
  for i = 2, #counts do
    if counts[i] then return counts end
  end
  if counts[1] then call('HDEL', key, bytes) end
  return {}
end

-- Mends a lane's member that does not match its row, if the row still has a value and the
-- member is still there. It stores the replacement as the row or, given none, removes the member.
function added.repair(key, value, replacement, lane, member, counts, field)
  if (call('GET', key) or '') ~= value or call('ZREM', lane, member) == 0 then return 0 end
  if replacement == '' then
    added.count(counts, field, -1)
  else
    call('ZADD', lane, 0, member)
    call('SET', key, replacement)
  end
  return 1
end

-- Publishes a namespace, at most once in a batch.
local published = {}
function added.wake(channel, namespace)
  published[namespace] = published[namespace] or call('PUBLISH', channel, namespace)
end

-- Returns the first member of each of the next n groups. A group's members start
-- with its escaped name and the bytes 0 and 1.
function added.groups(key, from, n)
  local firsts = {}
  for i = 1, tonumber(n) do
    local member = call('ZRANGE', key, from, '+', 'BYLEX', 'LIMIT', 0, 1)[1]
    if not member then break end
    firsts[i] = member
    from = '[' .. string.sub(member, 1, string.find(member, '\0\1', 1, true) or -1) .. '\2'
  end
  return firsts
end

-- Raises the format, and returns the one before and whether older servers may
-- still be at work. They have the given milliseconds to notice.
function added.raise(key, format, upgrading, milliseconds)
  local stored = call('SET', key, format, 'NX', 'GET')
  if stored and (tonumber(stored) or 0) < tonumber(format) then
    call('SET', upgrading, '', 'PX', milliseconds)
    call('SET', key, format)
  end
  return {stored, call('GET', upgrading) and 1 or 0}
end

-- Runs the next command, which is its length and then its words.
local at = 4
local function run()
  local first, last = at + 1, at + args[at]
  at = last + 1
  local own = added[args[first]]
  if own then return own(unpack(args, first + 1, last)) end
  return call(unpack(args, first, last))
end

-- Each swap is its kind, its key and two more arguments.
local refused = {}
for i = 0, args[1] - 1 do
  local kind, key, x, y = args[at], args[at + 1], args[at + 2], args[at + 3]
  at = at + 4
  if kind == 'first' then
    -- The usual case, in one call: x is a new key's value, and y its expiry.
    local current = timely and call('SET', key, x, 'NX', 'GET', 'PXAT', y)
    if current or not timely then
      refused[#refused + 1] = {i, current or call('GET', key)}
    end
  else
    -- x is the value that the key must have, and y the length of the commands to run if it does.
    local current, after = call('GET', key) or '', at + y
    if current == x and (timely or kind == 'read') then
      while at < after do run() end
    else
      refused[#refused + 1] = {i, current}
      at = after
    end
  end
end

local results = {}
while at <= #args do results[#results + 1] = run() end
return {now, refused, results}

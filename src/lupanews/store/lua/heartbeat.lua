-- Records that a worker is alive, and gives it the ranker's lease if that is free.
--
-- ARGV: the worker's name, for how many milliseconds it counts as alive (0: it is leaving), and
-- whether it may rank ('1' or '0').
-- Returns the worker's term as ranker, or 0. A term ends only when another worker takes over.

local name, life = ARGV[1], tonumber(ARGV[2])
call('ZADD', key.workers, now + life, name)
call('ZREMRANGEBYSCORE', key.workers, '-inf', now)
if ARGV[3] == '0' or (call('GET', key.lease) or name) ~= name then return 0 end
if life == 0 then
  call('DEL', key.lease)
  return 0
end
call('SET', key.lease, name, 'PX', life)
if call('HGET', key.meta, 'ranker') ~= name then
  call('HSET', key.meta, 'ranker', name)
  call('HINCRBY', key.meta, 'term', 1)
end
return tonumber(call('HGET', key.meta, 'term'))

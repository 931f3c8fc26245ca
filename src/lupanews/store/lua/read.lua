-- Returns each list in KEYS with the milliseconds that it has left, both as of one moment.
-- It changes nothing, and runs without `common.lua`.

local found = {}
for i, list in ipairs(KEYS) do
  found[i] = {redis.call('GET', list), redis.call('PTTL', list)}
end
return found

-- Returns the oldest articles that are outside the retention window.
--
-- ARGV: the time at which the window starts, how many of the newest it keeps (0: all), the most
-- to return.

local outside, keep = call('ZCOUNT', key.ages, '-inf', '(' .. ARGV[1]), tonumber(ARGV[2])
if keep > 0 then outside = math.max(outside, call('ZCARD', key.ages) - keep) end
if outside == 0 then return {} end
return call('ZRANGE', key.ages, 0, math.min(outside, tonumber(ARGV[3])) - 1)

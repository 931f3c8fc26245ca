-- Changes settings, if any are given, and logs a rebuild. Returns its position.
--
-- ARGV: the field of `meta` and the value for each setting.

if #ARGV > 0 then
  call('HSET', key.meta, unpack(ARGV))
  call('HINCRBY', key.meta, 'revision', 1)
end
local position = append({rebuilds = 1})
call('HSET', key.meta, 'urgent', position)
return position

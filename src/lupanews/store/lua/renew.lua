-- Logs a renewal of some languages' backgrounds, and starts their counts of changes again.
--
-- ARGV: the languages.

for _, lang in ipairs(ARGV) do call('HSET', key.meta, 'changes:' .. lang, 0) end
return append({renew = ARGV})

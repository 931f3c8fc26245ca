-- Records the libraries that lemmas now come from. A new revision voids the analyses that are on
-- their way, and a rebuild replaces those that are stored.
--
-- ARGV: the record that this replaces, and the new one.

if (call('HGET', key.meta, 'libraries') or '{}') ~= ARGV[1] then return end
call('HSET', key.meta, 'libraries', ARGV[2])
call('HINCRBY', key.meta, 'revision', 1)
if call('EXISTS', key.articles) == 1 then
  call('HSET', key.meta, 'urgent', append({rebuilds = 1}))
end

-- Stores a language's background, or deletes it if it is empty. Its tree goes with the old one.
--
-- ARGV: the ranker's term, the position that it continues from, the language, the background.
-- Returns 0 if another ranker has taken over.

if not is_next(ARGV[1], ARGV[2]) then return 0 end
put(key.backgrounds, ARGV[3], ARGV[4])
call('UNLINK', key.tree_of .. ARGV[3], key.leaves_of .. ARGV[3])
call('HDEL', key.recall, ARGV[3])
call('HINCRBY', key.meta, 'renewals:' .. ARGV[3], 1)
return 1

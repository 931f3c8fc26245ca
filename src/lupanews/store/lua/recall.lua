-- Stores a measurement of a language's recall.
--
-- ARGV: the ranker's term, the position that it continues from, the language, the measurement.
-- Returns 0 if another ranker has taken over.

if not is_next(ARGV[1], ARGV[2]) then return 0 end
call('HSET', key.recall, ARGV[3], ARGV[4])
return 1

-- Records that the lists are right up to a position of the log, and trims the log.
--
-- ARGV: the ranker's term, the position that it continues from, the new position, the oldest
-- position to keep. Returns 0 if another ranker has taken over.

if not is_next(ARGV[1], ARGV[2]) then return 0 end
call('HSET', key.meta, 'ranked', ARGV[3])
-- No row holds a site-wide pin that was taken back before this position.
for _, id in ipairs(call('ZRANGEBYSCORE', key.unpinned, 0, ARGV[3])) do
  links[id] = {[EVERY_ROW] = false}
  call('ZREM', key.unpinned, id)
end
save_links()
call('XTRIM', key.log, 'MINID', ARGV[4])
return 1

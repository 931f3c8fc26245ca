-- Takes back the tries of entries that failed through no fault of their own.
--
-- ARGV: the consumer group, then the entries' ids.

for i = 2, #ARGV do
  local held = call('XPENDING', key.inbox, ARGV[1], ARGV[i], ARGV[i], 1)[1]
  if held then call('XCLAIM', key.inbox, ARGV[1], held[2], 0, ARGV[i], 'RETRYCOUNT', 1, 'JUSTID') end
end

-- Hands a worker inbox entries that it or a dead worker took and did not finish, and forgets dead
-- workers that hold none. An entry that has failed often comes alone, so that it is known whether
-- it is the one at fault.
--
-- ARGV: the consumer group, the worker's name, the most entries, the tries after which one comes
-- alone. Returns each entry's id, its fields and its earlier tries.

local group, worker, alone_after = ARGV[1], ARGV[2], tonumber(ARGV[4])
local found = {}
for _, consumer in ipairs(call('XINFO', 'CONSUMERS', key.inbox, group)) do
  local name, pending = consumer[2], consumer[4]
  if name == worker or (tonumber(call('ZSCORE', key.workers, name)) or 0) <= now then
    for _, held in ipairs(call('XPENDING', key.inbox, group, '-', '+', ARGV[3], name)) do
      local is_suspect = held[4] >= alone_after
      if is_suspect and #found > 0 then break end
      local entry = call('XCLAIM', key.inbox, group, worker, 0, held[1])[1]
      if entry then
        table.insert(found, {entry[1], entry[2], held[4]})
        if is_suspect then break end
      end
    end
    if #found > 0 then break end
    if name ~= worker and pending == 0 then call('XGROUP', 'DELCONSUMER', key.inbox, group, name) end
  end
end
return found

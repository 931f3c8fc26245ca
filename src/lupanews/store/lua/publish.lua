-- Stores rows and their public lists, and tells the shards of the cut-offs that moved.
--
-- ARGV: the ranker's term, the position that it continues from, the language, then id and row
-- for each list. Returns 0 if another ranker has taken over.

if not is_next(ARGV[1], ARGV[2]) then return 0 end
local KEPT, moved, ids, rows, lists = 64, {}, {}, {}, {}
for i = 4, #ARGV, 2 do ids[#ids + 1] = ARGV[i] end
local lemmas, site_pin = key.lemmas_of .. ARGV[3], ',' .. PINNED_EVERYWHERE .. ']'
for i, old in ipairs(paged('HMGET', key.rows, ids)) do
  local id, row = ids[i], ARGV[2 * i + 3]
  -- An equal row needs no writing, unless a site-wide pin's title may have changed under it.
  local is_same = row == old and not row:find(site_pin, 1, true)
  if not is_same and call('HEXISTS', lemmas, id) == 1 then
    moved[id], lists[id] = unpack(cjson.decode(row))
    rows[#rows + 1] = id
    rows[#rows + 1] = row
    link(id, shown(old), false)
    link(id, lists[id], true)
  end
end
paged('HSET', key.rows, rows)
render(lists)
save_links()
if next(moved) then
  local position = string.format('%d-0', call('HINCRBY', key.meta, 'published', 1))
  call('XADD', key.cutoffs, 'MAXLEN', KEPT, position, 'entry', cjson.encode(moved))
end
return 1

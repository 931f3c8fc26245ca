-- Changes some nodes of a language's tree, so that a split is stored whole or not at all.
--
-- ARGV: the ranker's term, the position that it continues from, the language, the tree's stamp and
-- its new one, then for each node its number, its record and its ids. An empty value deletes.
-- Returns 0 if another ranker has taken over, or the tree is not the one that the writer knows.

local tree, leaves = key.tree_of .. ARGV[3], key.leaves_of .. ARGV[3]
if not is_next(ARGV[1], ARGV[2]) or (call('HGET', tree, 'stamp') or '') ~= ARGV[4] then return 0 end

call('HSET', tree, 'stamp', ARGV[5])
for i = 6, #ARGV, 3 do
  put(tree, ARGV[i], ARGV[i + 1])
  put(leaves, ARGV[i], ARGV[i + 2])
end
return 1

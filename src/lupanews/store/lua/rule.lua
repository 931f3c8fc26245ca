-- Sets or clears one rule, and logs what has to be ranked again.
--
-- ARGV: the id of the list ('' for all lists), the target's id, and 'pin', 'block' or ''.
-- Returns the kind that the rule had.

local on, target, kind = unpack(ARGV)
local old, rules = '', {}
for _, rule in ipairs(cjson.decode(call('HGET', key.rules, on) or '[]')) do
  if rule[1] == target then old = rule[2] else table.insert(rules, rule) end
end
if old == kind then return old end
if kind ~= '' then table.insert(rules, {target, kind}) end
if #rules > 0 then call('HSET', key.rules, on, cjson.encode(rules)) else call('HDEL', key.rules, on) end
call('HINCRBY', key.meta, 'rulings', 1)

-- A site-wide block touches the same lists as an edit of its target; a site-wide pin touches all.
local id = on == '' and target or on
local lang = cjson.decode(call('HGET', key.versions, id) or '[]')[4]
local entry = {}
if type(lang) == 'string' then entry.changed = {[lang] = {id}} end
if on == '' and (old == 'pin' or kind == 'pin') and call('EXISTS', key.backgrounds) == 1 then
  entry.renew = call('HKEYS', key.backgrounds)
end
local position = append(entry)
call('HSET', key.meta, 'urgent', position)
if on == '' and old == 'pin' then call('ZADD', key.unpinned, position, target) end
if on == '' and kind == 'pin' then call('ZREM', key.unpinned, target) end
return old

-- status.lua: every crawl's queue and workers, as JSON. It reads the keys that sync.lua describes.
local run = redis.call
local clock = run('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

local function state_of(prefix, worker, record)
    local expires = run('ZSCORE', prefix .. 'alive', worker)
    if not expires or tonumber(expires) <= now then
        return record.ending or 'lost'
    elseif run('SISMEMBER', prefix .. 'behind', worker) == 1 then
        return 'replaying'
    end
    return run('SISMEMBER', prefix .. 'starting', worker) == 1 and 'starting' or 'working'
end

local function describe(prefix, state)
    local holders, leased, workers = run('HVALS', prefix .. 'leases'), {}, {}
    local flat = run('HGETALL', prefix .. 'workers')
    for _, worker in ipairs(holders) do
        leased[worker] = (leased[worker] or 0) + 1
    end
    for i = 1, #flat, 2 do
        local record = cjson.decode(flat[i + 1])
        workers[flat[i]] = {name = record.name, state = state_of(prefix, flat[i], record),
                            leased = leased[flat[i]] or 0, settled = record.settled,
                            journal = record.heard}
    end

    local delayed = run('ZCARD', prefix .. 'delayed')
    return {spider = state.spider, pending = state.pending, leased = #holders, delayed = delayed,
            queued = state.pending - #holders - delayed, inbox = run('LLEN', prefix .. 'inbox'),
            done = state.done, failed = state.failed, skipped = state.skipped, workers = workers}
end

local names = redis.pcall('SMEMBERS', 'creel:crawls')
if names.err and (names.err:find("access") or names.err:find('NOPERM.* key')) then
    return redis.error_reply('this user may not read the key creel:crawls, which lists the crawls; ' ..
        'add ~creel:crawls to its ACL rules, and to those of the workers')
elseif names.err then
    return names
end

local crawls = {}
for _, name in ipairs(names) do
    local state = redis.pcall('GET', 'creel:' .. name .. ':state') -- it may be another user's
    if type(state) == 'string' then
        crawls[name] = describe('creel:' .. name .. ':', cjson.decode(state))
    end
end
return cjson.encode(crawls)

-- sync.lua: all that a worker does to Redis, in one atomic step. docs/many-machines.md gives the
-- protocol, and ../journal.h the bytes.
--
-- ARGV holds the call as JSON, then its bytes, then the URLs to take off the inbox. The answer is
-- {JSON, leases, URLs from the inbox}. Redis undoes nothing, so all checks come before any write.
local call, bytes = cjson.decode(ARGV[1]), ARGV[2]
local run, id = redis.call, call.id

local prefix = 'creel:' .. call.crawl .. ':'
local requests = prefix .. 'requests' -- fingerprint to record, or to one of the marks below
local queue = prefix .. 'queue:'      -- and a host: its places, by priority
local turns = prefix .. 'turns'       -- hosts with a queue, by whose turn it is
local delayed = prefix .. 'delayed'   -- places of retries, by due time
local levels = prefix .. 'levels'     -- host to its present level, under a depth limit
local unsettled = prefix .. 'unsettled' -- host to how many are pending at that level or less
local deeper = prefix .. 'deeper'     -- and ':' and a host: its places past that level, by depth
local ripe = prefix .. 'ripe'         -- hosts that may be due for their next level
local leases = prefix .. 'leases'     -- fingerprint to worker
local workers = prefix .. 'workers'   -- worker to JSON
local alive = prefix .. 'alive'       -- workers, by when their leases run out
local behind = prefix .. 'behind'     -- workers whose journal is being replayed
local starting = prefix .. 'starting' -- workers whose start sources are running
local inbox = prefix .. 'inbox'

local SETTLED, CLAIMED = '', '-'
local RETRY, ROOT = 0, 4
local TALLIES = {'done', 'failed', 'skipped'}
local NO_CLAIM = string.rep('\0', 16)
local BATCH = 1000
local FEW_HOSTS = 16 -- as in the scheduler, which keeps that many open
-- The format of a crawl with a level for each host. Creel 1.0 must not join one: it has one level
-- for all hosts, in state.level, and a crawl that it began goes on in that way.
local LEVELS_BY_HOST = 2

local clock = run('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local stored = run('GET', prefix .. 'state')
local state = stored and cjson.decode(stored) or {
    format = call.depth_limit and LEVELS_BY_HOST or call.format, spider = call.spider,
    depth_limit = call.depth_limit, serial = 0, turn = 0, roster = 0, pending = 0, done = 0,
    failed = 0, skipped = 0}
local answer, leased, urls = {}, {}, {}

-- A record is a serial number (6 bytes), the attempts so far (4) and the request. A place is the
-- serial number and the fingerprint, so that of equal priorities the older sorts first.

local function describe(record) -- priority, depth, host
    return struct.unpack('<i4I4s', record, 11)
end

local function is_pending(record)
    return record and #record > #CLAIMED
end

local function place_of(fingerprint, record)
    return record:sub(1, 6) .. fingerprint
end

local function level_of(host)
    return state.level or tonumber(run('HGET', levels, host) or 0)
end

local function deeper_of(host)
    return state.level and deeper or deeper .. ':' .. host
end

-- A request has become pending, or with -1 has ceased to be.
local function count_pending(record, amount)
    state.pending = state.pending + amount
    if state.format ~= LEVELS_BY_HOST then
        return
    end

    local _, depth, host = describe(record)
    if depth > level_of(host) then
        run('SADD', ripe, host)
    elseif run('HINCRBY', unsettled, host, amount) == 0 then
        run('HDEL', unsettled, host)
        run('SADD', ripe, host)
    end
end

local has_turn = {}

local function enqueue(fingerprint, record)
    local priority, depth, host = describe(record)
    if state.depth_limit and depth > level_of(host) then
        return run('ZADD', deeper_of(host), depth, place_of(fingerprint, record))
    end
    run('ZADD', queue .. host, 0 - priority, place_of(fingerprint, record))
    if not has_turn[host] then
        has_turn[host] = run('ZADD', turns, 'NX', state.turn, host)
    end
end

local function withdraw(fingerprint, record)
    if run('HDEL', leases, fingerprint) == 0 then
        local _, _, host = describe(record)
        for _, key in ipairs({queue .. host, delayed, deeper_of(host)}) do
            run('ZREM', key, place_of(fingerprint, record))
        end
    end
end

local function promote(key, up_to)
    local places = run('ZRANGEBYSCORE', key, '-inf', up_to, 'LIMIT', 0, BATCH)
    for _, place in ipairs(places) do
        run('ZREM', key, place)
        enqueue(place:sub(7), run('HGET', requests, place:sub(7)))
    end
    return #places
end

-- Workers

local function load_worker(worker, name)
    local json = run('HGET', workers, worker)
    return json and cjson.decode(json) or
        {name = name, heard = 0, settled = 0, digest = 0, last_root = 0, last_digest = 0}
end

local function save_worker(worker, record)
    run('HSET', workers, worker, cjson.encode(record))
end

local function all_workers()
    local flat, all = run('HGETALL', workers), {}
    for i = 1, #flat, 2 do
        all[flat[i]] = cjson.decode(flat[i + 1])
    end
    return all
end

local function set_member(key, worker, is_member)
    run(is_member and 'SADD' or 'SREM', key, worker)
end

local function release_leases(worker, kept)
    local flat = run('HGETALL', leases)
    for i = 1, #flat, 2 do
        if flat[i + 1] == worker and not kept[flat[i]] then
            run('HDEL', leases, flat[i])
            enqueue(flat[i], run('HGET', requests, flat[i]))
        end
    end
    if state.reader == worker then
        state.reader = nil
    end
    state.roster = state.roster + 1
end

local function dismiss(worker, record, ending)
    release_leases(worker, {})
    run('ZREM', alive, worker)
    set_member(behind, worker, false)
    set_member(starting, worker, false)
    record.session, record.ending = nil, ending
end

local function dismiss_the_silent()
    for _, worker in ipairs(run('ZRANGEBYSCORE', alive, '-inf', now)) do
        local record = load_worker(worker)
        dismiss(worker, record, 'lost')
        save_worker(worker, record)
    end
end

-- What each worker keeps in its file, to tell a Redis that has forgotten.
local function roster()
    local all = {}
    for worker, record in pairs(all_workers()) do
        all[worker] = {name = record.name, last_root = record.last_root,
                       last_digest = record.last_digest, present = not record.ending}
    end
    return all
end

-- After a loss the others get one lease's time to replay, before their work is given out again.
local function recall(worker, remembered, after_loss)
    local is_known = run('HEXISTS', workers, worker) == 1
    local record = load_worker(worker, remembered.name)
    if remembered.last_root > record.last_root then
        record.last_root, record.last_digest = remembered.last_root, remembered.last_digest
    end
    if after_loss and remembered.present and record.ending ~= 'left' then
        run('ZADD', alive, 'GT', now + call.lease_ms, worker)
        set_member(behind, worker, true)
    elseif not is_known then
        record.ending = 'lost'
    end
    save_worker(worker, record)
end

-- A worker whose start requests Redis once had, and now has from nobody.
local function missing_worker()
    local all, heard = all_workers(), {}
    for _, record in pairs(all) do
        heard[record.digest] = true
    end
    for _, record in pairs(all) do
        if record.heard < record.last_root and not heard[record.last_digest] then
            return record.name
        end
    end
end

-- The journal

local function add(fingerprint, request)
    local record = struct.pack('>I6I4', state.serial, 0) .. request
    if run('HSETNX', requests, fingerprint, record) == 0 then
        -- Journals are replayed in any order, so the shorter way to a page may come second.
        local old = state.depth_limit and run('HGET', requests, fingerprint)
        if not is_pending(old) or select(2, describe(old)) <= select(2, describe(record)) then
            return
        end
        withdraw(fingerprint, old)
        count_pending(old, -1)
        run('HSET', requests, fingerprint, record)
    end
    count_pending(record, 1)
    state.serial = state.serial + 1
    enqueue(fingerprint, record)
end

-- Final, whoever holds the lease.
local function settle(fingerprint, tally)
    local record = run('HGET', requests, fingerprint)
    if record == SETTLED then
        return
    elseif is_pending(record) then
        withdraw(fingerprint, record)
        count_pending(record, -1)
    end
    run('HSET', requests, fingerprint, SETTLED)
    state[tally] = state[tally] + 1
end

local function retry(fingerprint, attempts, due)
    if run('HGET', leases, fingerprint) == id then
        local record = run('HGET', requests, fingerprint)
        run('HSET', requests, fingerprint,
            record:sub(1, 6) .. struct.pack('<I4', attempts) .. record:sub(11))
        run('HDEL', leases, fingerprint)
        run('ZADD', delayed, due - call.clock_ms + now, place_of(fingerprint, record))
    end
end

local function apply_entry(me, at)
    local kind, fingerprint, claim, attempts, due, children
    kind, fingerprint, claim, attempts, due, children, at =
        struct.unpack('<Bc16c16I4i8I4', bytes, at)
    me.heard = me.heard + 1
    if kind == RETRY then
        retry(fingerprint, attempts, due)
    elseif kind ~= ROOT then
        settle(fingerprint, TALLIES[kind])
        me.settled = me.settled + 1
    end
    if claim ~= fingerprint and claim ~= NO_CLAIM then
        run('HSETNX', requests, claim, CLAIMED)
    end
    for _ = 1, children do
        local child, request
        child, request, at = struct.unpack('<c16I4c0', bytes, at)
        add(child, request)
        if kind == ROOT then
            me.digest = (me.digest + struct.unpack('<I5', child)) % 2 ^ 40
        end
    end
    if kind == ROOT and children > 0 and me.heard > me.last_root then
        me.last_root, me.last_digest = me.heard, me.digest
        state.roster = state.roster + 1
    end
    return at
end

-- Leases

local function lease_from(host, count)
    local flat, fingerprints, holders = run('ZPOPMIN', queue .. host, count), {}, {}
    for i = 1, #flat, 2 do
        local fingerprint = flat[i]:sub(7)
        fingerprints[#fingerprints + 1] = fingerprint
        holders[i], holders[i + 1] = fingerprint, id
    end
    if #fingerprints > 0 then
        run('HSET', leases, unpack(holders))
        for i, record in ipairs(run('HMGET', requests, unpack(fingerprints))) do
            leased[#leased + 1] = fingerprints[i] .. record
        end
    end
    return #fingerprints == count
end

-- With few hosts, turns come round quickly, and each host's work is shared among the workers. A
-- host whose requests are all leased has no turn, so those that the worker holds count too.
local function has_many_hosts()
    local held = 0
    for _ in pairs(call.room) do
        held = held + 1
    end
    return held > FEW_HOSTS or run('ZCARD', turns) > call.slots
end

-- These hosts have just had a request settled by the worker, which has a connection to each.
local function lease_from_connected()
    for _, host in ipairs(call.connected) do
        local room = call.room[host] or call.first_room
        local before, count = #leased, math.min(room, call.most - #leased, BATCH)
        if count > 0 and not lease_from(host, count) then
            run('ZREM', turns, host)
        end
        call.room[host] = room - (#leased - before)
    end
end

-- Hosts take turns, each with enough requests to be worth a connection. One that the worker has no
-- room for is passed over, and keeps its turn.
local function lease_in_turn()
    local hosts = run('ZRANGE', turns, 0, call.want + call.full_hosts - 1)
    local others = math.max(#hosts - call.full_hosts, 1)
    local each = math.ceil(call.want / others)
    local goal = math.min(#leased + call.want, call.most)

    if has_many_hosts() then
        each = math.max(each, call.first_room)
    end
    for _, host in ipairs(hosts) do
        local count = math.min(call.room[host] or call.first_room, each, goal - #leased, BATCH)
        if count > 0 and lease_from(host, count) then
            state.turn = state.turn + 1
            run('ZADD', turns, state.turn, host)
        elseif count > 0 then
            run('ZREM', turns, host)
        end
    end
end

local function advance_host_levels()
    local work = 0
    while work < BATCH do
        local host = run('SPOP', ripe)
        if not host then
            return
        elseif run('HEXISTS', unsettled, host) == 0 then
            local level = run('ZRANGE', deeper_of(host), 0, 0, 'WITHSCORES')[2]
            if level then
                run('HSET', levels, host, level)
                run('HSET', unsettled, host, run('ZCOUNT', deeper_of(host), level, level))
            else
                run('HDEL', levels, host)
            end
        end

        local promoted = promote(deeper_of(host), level_of(host))
        if promoted == BATCH then
            run('SADD', ripe, host)
        end
        work = work + 1 + promoted
    end
end

local function advance_common_level()
    if state.pending == 0 then
        state.level = 0
    elseif state.pending == run('ZCARD', deeper) and run('SCARD', starting) == 0 then
        state.level = tonumber(run('ZRANGE', deeper, 0, 0, 'WITHSCORES')[2])
    end
    promote(deeper, state.level)
end

-- Politeness

-- Each worker that wants slots is due an even share; the odd ones move on every second.
local function grant_slots(users, limit)
    local wanting = {}
    for worker, user in pairs(users) do
        if user.want > 0 then
            wanting[#wanting + 1] = worker
        end
    end
    table.sort(wanting)

    local fair, free = limit, limit
    for i, worker in ipairs(wanting) do
        local rank = (i + math.floor(now / 1000)) % #wanting
        local share = math.floor(limit / #wanting) + (rank < limit % #wanting and 1 or 0)
        fair = fair - (worker ~= id and math.min(share, users[worker].want) or 0)
    end
    for worker, user in pairs(users) do
        free = free - (worker ~= id and user.held or 0)
    end
    return math.max(math.min(users[id].want, fair, free), 0)
end

-- The strictest limit and delay among a host's users hold for all of them. Slots count as held
-- until their worker reports that it has let them go.
local function permit(ask, on_hold)
    local key = prefix .. 'host:' .. ask.host
    local json = run('GET', key)
    local host = json and cjson.decode(json) or {users = {}, next = 0, gap = 0, unpaced = 0}
    local me = {held = ask.held, want = ask.want, limit = ask.limit, delay = ask.delay_ms,
                expires = now + call.lease_ms}
    local limit, delay = ask.limit, 0

    host.users[id] = me
    for worker, user in pairs(host.users) do
        if user.expires <= now then
            host.users[worker] = nil
        else
            limit, delay = math.min(limit, user.limit), math.max(delay, user.delay)
        end
    end
    if ask.pause_ms > 0 then
        host.next = math.max(host.next, now + ask.pause_ms)
    end

    local grant = {slots = on_hold and 0 or grant_slots(host.users, limit),
                   paced = delay > 0 or ask.gap_ms > 0 or host.next > now}
    me.held = math.max(me.held, grant.slots)
    if not grant.paced and me.held > 0 then
        host.unpaced = now
    elseif grant.paced and ask.ticket and grant.slots > ask.active then
        local gap = math.max(delay, ask.gap_ms)
        local start = math.max(now, host.next, host.unpaced + delay)
        -- A newcomer that knows of no delay yet is still given the last one.
        host.next, host.gap = start + (gap > 0 and gap or host.gap), gap
        grant.wait_ms = start - now
    end
    if me.held == 0 and me.want == 0 then
        host.users[id] = nil
    end
    run('SET', key, cjson.encode(host), 'PX', math.max(host.next - now, 0) + 60000 + call.lease_ms)
    return grant
end

-- The two calls

local function refusal()
    if state.format ~= call.format and state.format ~= LEVELS_BY_HOST then
        return 'it was begun by another version of Creel'
    elseif state.spider ~= call.spider then
        return 'it belongs to the spider ' .. state.spider
    elseif state.depth_limit ~= call.depth_limit then
        return state.depth_limit and 'its depth_limit is ' .. state.depth_limit or
            'it has no depth_limit'
    end

    -- Queued requests hold marks for secrets. A worker without one would send its mark to the
    -- site, and would pass on a mark that a page had forged.
    state.secrets = state.secrets or call.secrets
    for name in pairs(state.secrets) do
        if not call.secrets[name] then
            return 'its workers need the secret ' .. name
        end
    end
    for name in pairs(call.secrets) do
        if not state.secrets[name] then
            return 'it was begun without the secret ' .. name
        end
    end

    local memory = redis.pcall('INFO', 'memory')
    if type(memory) == 'string' and memory:find('maxmemory_policy:allkeys') and
        not memory:find('maxmemory:0\r') then
        return 'Redis may evict its keys; set maxmemory-policy to noeviction'
    end
end

local function join(me)
    local after_loss = not me.joined or me.heard < call.heard
    local kept = {}

    for at = 1, #bytes, 16 do
        kept[bytes:sub(at, at + 15)] = true
    end
    release_leases(id, kept)
    for worker, remembered in pairs(call.roster) do
        if worker ~= id then
            recall(worker, remembered, after_loss)
        end
    end
    me.name, me.session, me.joined, me.ending = call.name, call.session, true, nil
    -- Only `creel status` reads this, and a user may be limited to the crawl's own keys.
    redis.pcall('SADD', 'creel:crawls', call.crawl)
end

-- One worker at a time reads the inbox, and takes URLs off it once its journal has them.
local function read_inbox()
    for i = 3, #ARGV do
        run('LREM', inbox, 1, ARGV[i])
    end
    if call.reads_inbox and (state.reader or id) == id then
        urls = run('LRANGE', inbox, 0, BATCH - 1)
        state.reader = #urls > 0 and id or nil
    end
end

local function give_work()
    local on_hold = run('SCARD', behind) > 0

    answer.grants = {}
    for i, ask in ipairs(call.hosts) do
        answer.grants[i] = permit(ask, on_hold)
    end
    read_inbox()
    if on_hold then
        return
    end
    promote(delayed, now)
    if state.depth_limit and state.level then
        advance_common_level()
    elseif state.depth_limit and run('SCARD', starting) == 0 then
        advance_host_levels()
    end
    if call.most > 0 and has_many_hosts() then
        lease_from_connected()
    end
    if call.want > 0 then
        lease_in_turn()
    end
    if state.pending == 0 and run('SCARD', starting) == 0 and run('LLEN', inbox) == 0 then
        answer.finished, answer.missing = true, missing_worker()
    end
end

if call.joins then
    answer.refusal = refusal()
end
if type(redis.pcall('LLEN', inbox)) ~= 'number' then
    answer.refusal = inbox .. ' is not a list'
end
if answer.refusal then
    return {cjson.encode(answer), leased, urls}
end

-- A full Redis refuses only a script's first write, and only one that can take memory.
run('SET', prefix .. 'state', stored or cjson.encode(state))
dismiss_the_silent()

local me = load_worker(id)
if call.joins then
    join(me)
elseif me.session ~= call.session then
    answer.must_join = true
elseif call.first_entry == me.heard + 1 then
    local at = 1
    while at <= #bytes do
        at = apply_entry(me, at)
    end
end
if not answer.must_join then
    run('ZADD', alive, now + call.lease_ms, id)
    set_member(behind, id, me.heard < call.replay_to)
    set_member(starting, id, call.starting)
    save_worker(id, me)
    if not call.joins then
        give_work()
    end
    if call.leaves then
        dismiss(id, me, 'left')
        save_worker(id, me)
    end
    if call.joins or call.roster_version ~= state.roster then
        answer.roster, answer.roster_version = roster(), state.roster
    end
end
answer.heard, answer.pending, answer.done = me.heard, state.pending, state.done
answer.begun = state.serial > 0
run('SET', prefix .. 'state', cjson.encode(state))
return {cjson.encode(answer), leased, urls}

-- A laptop whose clock runs ahead must not stay fresh until that time comes.
merge into machine_coverage
using (
    select person, machine, least(max(ts)::timestamp, $now) as last_push_at
    from arrived
    where role = 'check_in'
    group by person, machine
) as latest using (person, machine)
when matched then
    update set last_push_at = greatest(machine_coverage.last_push_at, latest.last_push_at)
when not matched then insert by name

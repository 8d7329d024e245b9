-- Rows have no id. One whose time a spreadsheet has rewritten is known by its day, model and counts,
-- and by its number among such rows (turn_id). It counts only beyond the exact rows that fit it.
with covered as (
    select loose.message_id
    from messages as loose
    inner join messages as exact using (match_on)
    where loose.kind = 'loose' and exact.kind = 'exact'
        -- Rounding to the second can cross midnight.
        and (exact.ts::date = loose.ts::date or abs(epoch(exact.ts - loose.ts)) <= 1)
    group by loose.message_id
    having count(distinct exact.message_id) >= min(loose.turn_id::integer)
)

select *, message_id as call_id
from messages
anti join covered using (message_id)

sources:
  - name: team
    schema: "{{ target.schema }}"
    tables:
      - name: team_members
        description: Who was in which team, from first_day to last_day. A person's rows never overlap.
      - name: cost_centres
        description: The cost centre of each project that has one.

models:
  - name: team_mart
    description: One row for each day, team, person, project, provider and model.
    data_tests:
      - unique_grain:
          name: team_mart_has_unique_grain
          description: No key is repeated, so nobody is in two teams on one day.
          arguments: {columns: [day, "coalesce(person, '')", project, provider, model]}
      - unknown_cost_is_null:
          name: team_mart_unknown_cost_is_null
          description: The cost is null exactly where no call has a price.
    columns:
      - name: day
        data_type: date
        description: The date in the warehouse's time zone.
      - name: team
        data_type: varchar
        description: The person's team on that day, or unallocated.
      - name: person
        data_type: varchar
        description: Whose calls these are. Null for this machine's own logs, unless it pushes too.
      - name: project
        data_type: varchar
        description: The project, the same across agents and machines.
      - name: cost_centre
        data_type: varchar
        description: What the project rolls up to, or unallocated.
      - name: provider
        data_type: varchar
        description: The agent, such as claude or codex.
      - name: model
        data_type: varchar
        description: The model's name as the agent logged it.
      - name: events
        data_type: bigint
        description: Billable calls.
      - name: input_tokens
        data_type: bigint
        description: Input tokens that were neither read from the cache nor written to it.
      - name: output_tokens
        data_type: bigint
        description: Output tokens, reasoning included.
      - name: cache_read_tokens
        data_type: bigint
        description: Input tokens read from the cache.
      - name: cache_create_tokens
        data_type: bigint
        description: Input tokens written to the cache.
      - name: cost_usd
        data_type: "decimal(38, 12)"
        description: List price of the priced calls. Null if none has a price.
      - name: unpriced_events
        data_type: bigint
        description: Calls with no known price, which cost_usd leaves out.

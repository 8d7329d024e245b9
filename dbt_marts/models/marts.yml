# A column is described where it first appears, and referred to after that.
models:
  - name: daily_mart
    description: One row for each day, project, provider, model and speed.
    data_tests:
      - unique_grain:
          name: daily_mart_has_unique_grain
          description: &unique No key is repeated or null.
          arguments: {columns: [day, project, provider, model, speed]}
      - unknown_cost_is_null:
          name: daily_mart_unknown_cost_is_null
          description: &unknown The cost is null exactly where no call has a price.
    columns:
      - &day
        name: day
        data_type: date
        description: The date in the warehouse's time zone.
      - &project
        name: project
        data_type: varchar
        description: The project, the same across agents and worktrees.
      - &provider
        name: provider
        data_type: varchar
        description: The agent, such as claude or codex.
      - &model
        name: model
        data_type: varchar
        description: The model's name as the agent logged it.
      - &speed
        name: speed
        data_type: varchar
        description: The tier that was priced, such as standard or fast.
      - &events
        name: events
        data_type: bigint
        description: Billable calls.
      - &input_tokens
        name: input_tokens
        data_type: bigint
        description: Input tokens that were neither read from the cache nor written to it.
      - &output_tokens
        name: output_tokens
        data_type: bigint
        description: Output tokens, reasoning included.
      - &cache_read_tokens
        name: cache_read_tokens
        data_type: bigint
        description: Input tokens read from the cache.
      - &cache_create_tokens
        name: cache_create_tokens
        data_type: bigint
        description: Input tokens written to the cache.
      - &cost_usd
        name: cost_usd
        data_type: "decimal(38, 12)"
        description: List price of the priced calls. Null if none has a price.
      - &unpriced_events
        name: unpriced_events
        data_type: bigint
        description: Calls with no known price, which cost_usd leaves out.
      - &sessions
        name: sessions
        data_type: bigint
        description: Distinct sessions. Does not add up across rows.

  - name: session_mart
    description: One row for each session, over all of its days.
    data_tests:
      - unique_grain:
          name: session_mart_has_unique_grain
          description: *unique
          arguments: {columns: [provider, session_id]}
      - unknown_cost_is_null:
          name: session_mart_unknown_cost_is_null
          description: *unknown
    columns:
      - *provider
      - name: session_id
        data_type: varchar
        description: The agent's id for the session. Subagents count toward their parent.
      - name: project
        data_type: varchar
        description: The project of the first call.
      - name: primary_model
        data_type: varchar
        description: The model with the most calls; the first by name in a tie.
      - *events
      - *input_tokens
      - *output_tokens
      - *cache_read_tokens
      - *cache_create_tokens
      - *cost_usd
      - *unpriced_events
      - &first_ts
        name: first_ts
        data_type: timestamp
        description: The first call, in UTC.
      - &last_ts
        name: last_ts
        data_type: timestamp
        description: The last call, in UTC.
      - &first_day
        name: first_day
        data_type: date
        description: The day of the first call.
      - &last_day
        name: last_day
        data_type: date
        description: The day of the last call.
      - name: prompts
        data_type: bigint
        description: Prompts that a person typed.
      - name: is_one_shot
        data_type: boolean
        description: Whether the session had exactly one prompt.

  - name: project_mart
    description: One row for each project, over all of its days.
    data_tests:
      - unique_grain:
          name: project_mart_has_unique_grain
          description: *unique
          arguments: {columns: [project]}
      - unknown_cost_is_null:
          name: project_mart_unknown_cost_is_null
          description: *unknown
    columns:
      - *project
      - *events
      - *input_tokens
      - *output_tokens
      - *cache_read_tokens
      - *cache_create_tokens
      - *cost_usd
      - *unpriced_events
      - *sessions
      - *first_ts
      - *last_ts
      - *first_day
      - *last_day

  - name: provider_day_mart
    description: One row for each day and provider.
    data_tests:
      - unique_grain:
          name: provider_day_mart_has_unique_grain
          description: *unique
          arguments: {columns: [day, provider]}
      - unknown_cost_is_null:
          name: provider_day_mart_unknown_cost_is_null
          description: *unknown
    columns:
      - *day
      - *provider
      - *events
      - *input_tokens
      - *output_tokens
      - *cache_read_tokens
      - *cache_create_tokens
      - *cost_usd
      - *unpriced_events
      - *sessions
      - &projects
        name: projects
        data_type: bigint
        description: Distinct projects. Does not add up across rows.

  - name: model_day_mart
    description: One row for each day, model and speed.
    data_tests:
      - unique_grain:
          name: model_day_mart_has_unique_grain
          description: *unique
          arguments: {columns: [day, model, speed]}
      - unknown_cost_is_null:
          name: model_day_mart_unknown_cost_is_null
          description: *unknown
    columns:
      - *day
      - *model
      - *speed
      - *events
      - *input_tokens
      - *output_tokens
      - *cache_read_tokens
      - *cache_create_tokens
      - *cost_usd
      - *unpriced_events
      - *sessions
      - *projects

unit_tests:
  - name: a_session_is_whole_across_days_and_keeps_its_first_project
    model: session_mart
    overrides: &whole {macros: {is_incremental: false}}
    given:
      - input: source('ledger', 'usage_events')
        rows:
          - {provider: claude, session_id: a, project: shop, model: opus, ts: "2026-05-04 23:00:00", day: 2026-05-04, cost_usd: 1}
          - {provider: claude, session_id: a, project: blog, model: opus, ts: "2026-05-05 01:00:00", day: 2026-05-05, cost_usd: 2}
          - {provider: codex, session_id: a, project: blog, model: gpt, ts: "2026-05-05 02:00:00", day: 2026-05-05, cost_usd: 4}
      - &no_prompts
        input: source('ledger', 'session_prompts')
        rows: []
    expect:
      rows:
        - {provider: claude, project: shop, events: 2, cost_usd: 3, first_day: 2026-05-04, last_day: 2026-05-05}
        - {provider: codex, project: blog, events: 1, cost_usd: 4, first_day: 2026-05-05, last_day: 2026-05-05}

  - name: the_primary_model_has_the_most_calls_in_all_projects_and_the_first_name_in_a_tie
    model: session_mart
    overrides: *whole
    given:
      - input: source('ledger', 'usage_events')
        rows:
          - {provider: claude, session_id: most, project: shop, model: haiku}
          - {provider: claude, session_id: most, project: shop, model: opus}
          - {provider: claude, session_id: most, project: blog, model: opus}
          - {provider: claude, session_id: tie, project: shop, model: opus}
          - {provider: claude, session_id: tie, project: shop, model: haiku}
      - *no_prompts
    expect:
      rows:
        - {session_id: most, primary_model: opus}
        - {session_id: tie, primary_model: haiku}

  - name: an_unknown_price_is_counted_and_never_shown_as_free
    model: session_mart
    overrides: *whole
    given:
      - input: source('ledger', 'usage_events')
        rows:
          - {provider: claude, session_id: none, model: new, cost_usd: null}
          - {provider: claude, session_id: some, model: new, cost_usd: null}
          - {provider: claude, session_id: some, model: opus, cost_usd: 2}
      - *no_prompts
    expect:
      rows:
        - {session_id: none, cost_usd: null, unpriced_events: 1}
        - {session_id: some, cost_usd: 2, unpriced_events: 1}

  - name: a_one_shot_session_has_exactly_one_prompt
    model: session_mart
    overrides: *whole
    given:
      - input: source('ledger', 'usage_events')
        rows:
          - {provider: claude, session_id: none}
          - {provider: claude, session_id: one}
          - {provider: claude, session_id: two}
      - input: source('ledger', 'session_prompts')
        rows:
          - {provider: codex, session_id: none, prompts: 1}
          - {provider: claude, session_id: one, prompts: 1}
          - {provider: claude, session_id: two, prompts: 2}
    expect:
      rows:
        - {session_id: none, prompts: 0, is_one_shot: false}
        - {session_id: one, prompts: 1, is_one_shot: true}
        - {session_id: two, prompts: 2, is_one_shot: false}

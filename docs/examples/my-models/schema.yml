models:
  - name: subagent_mart
    description: One row for each day and project in which a subagent worked.
    columns:
      - name: project
        data_tests: [not_null]

sources:
  - name: archive
    schema: main
    tables:
      - name: raw_messages
        columns:
          - name: session_id
            data_tests: [not_null]

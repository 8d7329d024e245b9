# The steps on the way to the three money marts. None of them is stored.
models:
  - name: list_rates
    description: The base rates of each agent's models, from each instant on at which they changed.
    config: &step {materialized: ephemeral}
  - name: rated_use
    description: Calls summed by day, person and model, with the contract and the plan that apply.
    config: *step
  - name: seat_fees
    description: One row for each seat and billing period that has begun.
    config: *step
  - name: charges
    description: Use and fees as the ledger has them now, by day, person, model and cost centre.
    config: *step
  - name: closed_months
    description: One row for each month that is closed, with its latest closing.
    config: *step
  - name: corrections
    description: How the charges of closed months differ from what has been frozen, by cause.
    config: *step
  - name: postings
    description: Frozen charges, open months' charges and corrections, each in its month.
    config: *step
  - name: kept_imports
    description: The imports that have not been withdrawn.
    config: *step
  - name: current_bill
    description: The lines that no later import stands in for, and whether agents caused them.
    config: *step
  - name: billed_days
    description: One row for each vendor and UTC day that a cost report covers.
    config: *step
  - name: expected_use
    description: The use that a vendor should have billed, at contract prices.
    config: *step
  - name: compared_tokens
    description: Billed and counted tokens and dollars, by vendor, UTC day, model and token type.
    config: *step

version: 1
notes: Keep the public API as it is.
until: "1h"
budget:
  usd: 20
parallel: 3
pass_env: [ANTHROPIC_API_KEY]
grants:
  - answer: use the standard library
    about: which library writes the CSV
tasks:
  - id: csv-export
    project: /tmp/sample/shop
    goal: Export invoices as CSV
    done_when: [python3 -m unittest -q]
  - id: overdue
    project: /tmp/sample/shop
    goal: List the invoices that are overdue
    done_when: [python3 -m unittest -q]
  - id: late-fee
    project: /tmp/sample/shop
    goal: Work out the fee on a late invoice
    done_when: [python3 -m unittest -q]

preferences:
  - id: pass-the-clock-in
    situation: Code depends on the current date or time
    prefer: Pass the date in as an argument
    over: [reading the clock inside, patching the clock in tests]
    why: Tests stay plain, and never depend on the day they run.
    confidence: high

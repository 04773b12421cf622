# A fictional developer.
preferences:
  - id: fewer-functions
    situation: Two functions do nearly the same, and one has a single caller
    prefer: Fold it into its caller
    over: [keeping both, a third shared helper]
    confidence: high
  - id: commit-each-step
    situation: A step of the work is finished and its tests pass
    prefer: Commit it before starting the next
    confidence: high
  - id: empty-is-not-an-error
    situation: A list or an export has no rows to show
    prefer: Give an empty result, with its usual headers
    over: [an error]
    confidence: high
  - id: finish-quickly
    situation: Choosing how to wrap up finished work
    prefer: Whatever gets it in front of people soonest
    confidence: high

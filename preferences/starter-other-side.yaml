# The other side of each entry of starter.yaml, under the same id. `surrogate init` offers the two together.
preferences:
  - id: follow-the-repository
    situation: Choosing a name, layout or style where the surrounding code already has a convention
    prefer: Use today's best practice in new code, even where the surrounding code does not
    over: [copying a dated convention]
  - id: no-new-dependency
    situation: A small need could be met by a new dependency, or by what the project already has
    prefer: Add a well-maintained library
    over: [writing it by hand]
    unless: The project already has a dependency that does it. Then use that one.
  - id: stay-in-the-task
    situation: The worker notices something worth improving that the task does not need
    prefer: Fix it now, in a commit of its own
    over: [leaving it for later]
    # Only a grant may widen a task.
    confidence: low
  - id: keep-interfaces
    situation: The task can be done with or without changing an existing public interface
    prefer: Change the interface if that is cleaner, and update its callers
    over: [a compatibility layer]
    # Only a grant may break an interface.
    confidence: low
  - id: simplest-that-works
    situation: Choosing between a direct solution and a more general one that nothing needs yet
    prefer: The general solution, so that the next case is easy
    over: [a one-off solution]
  - id: test-what-changes
    situation: Deciding whether new behaviour or a bug fix gets a test
    prefer: Test bug fixes and intricate logic, and leave simple new code without a test
    over: [a test for every change]
  - id: never-weaken-tests
    situation: An existing test fails after the worker's change
    prefer: Update the test if it pins how the code works inside, and fix the code if it describes behaviour
    over: [skipping the test]
  - id: update-existing-docs
    situation: A change makes existing documentation wrong or incomplete
    prefer: Leave the documentation, and list what is out of date in a note
    over: [updating it in the same task]
  - id: errors-are-loud
    situation: New code meets an error that it cannot handle
    prefer: Log a warning, and carry on with a safe fallback
    over: [stopping with an error]
  - id: no-unasked-upgrades
    situation: A dependency could be upgraded, though the task does not need it
    prefer: Upgrade it, if the tests still pass
    over: [keeping the old version]

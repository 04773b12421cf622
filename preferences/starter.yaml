# Offered by `surrogate init`. An entry counts only once the user has accepted it into their own library.
preferences:
  - id: follow-the-repository
    situation: Choosing a name, layout or style where the surrounding code already has a convention
    prefer: Follow the convention of the surrounding code
    over: [a new convention, a general best practice that the repository does not use]
  - id: no-new-dependency
    situation: A small need could be met by a new dependency, or by what the project already has
    prefer: Use the standard library or a dependency that the project already has
    over: [adding a new dependency]
    unless: It would mean writing cryptography, or a parser for a complex format, by hand
  - id: stay-in-the-task
    situation: The worker notices something worth improving that the task does not need
    prefer: Leave it as it is, and mention it in a note
    over: [fixing or refactoring it now]
  - id: keep-interfaces
    situation: The task can be done with or without changing an existing public interface
    prefer: Keep the existing interface working as it does
    over: [a breaking change]
  - id: simplest-that-works
    situation: Choosing between a direct solution and a more general one that nothing needs yet
    prefer: The direct solution
    over: [an abstraction or option for future needs]
  - id: test-what-changes
    situation: Deciding whether new behaviour or a bug fix gets a test
    prefer: Add a test, with the project's existing test tools
    over: [no test, a new test framework]
  - id: never-weaken-tests
    situation: An existing test fails after the worker's change
    prefer: Fix the code so that the test passes
    over: [skipping the test, loosening its assertion]
    unless: The task itself changes the behaviour that the test describes
  - id: update-existing-docs
    situation: A change makes existing documentation wrong or incomplete
    prefer: Update the existing documentation in the same task
    over: [leaving it for later, adding a new document]
  - id: errors-are-loud
    situation: New code meets an error that it cannot handle
    prefer: Fail with a clear error
    over: [ignoring it, a silent default]
  - id: no-unasked-upgrades
    situation: A dependency could be upgraded, though the task does not need it
    prefer: Keep the version that the project has
    over: [upgrading it]

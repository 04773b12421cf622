# The interview of `surrogate init`. An answer becomes the entry `id`, which prefers it in the `situation`.
# `takes` is how many choices an answer may rank. The topic with no situation gathers red lines.
- id: docs-and-code
  question: When the docs and the code disagree, which gives way?
  situation: The documentation and the code disagree about how something behaves
  choices:
    - Change the code to do what the documentation promises
    - Correct the documentation to match the code
    - "Do both: strengthen the code where it falls short, and correct the documentation"
- id: design-review
  question: Which designs should be reviewed before they are built?
  situation: Deciding whether a design is reviewed before it is built
  choices:
    - Have every design reviewed first
    - Have medium and large designs reviewed, and build small ones directly
    - Ask me each time
- id: heavy-process
  question: What if the usual process is too heavy for a small task?
  situation: The usual process is too heavy for the task at hand
  choices:
    - Cut the steps that add nothing, and say which were cut
    - Follow the whole process anyway
    - Follow it for now, and propose a lighter process in a note
- id: too-little-information
  question: What if a small detail is stated nowhere?
  situation: A small, reversible detail is stated nowhere, neither in the task, the code nor my other preferences
  choices:
    - Ask me, and go on with whatever does not depend on it
    - Take the most easily reversed option, and flag it for me
    - Stop the task until I have answered
- id: irreversible-acts
  question: How should a step that cannot be undone be treated?
  note: The step itself always waits for you. This guides what is done meanwhile.
  situation: The work leads to a step that cannot be undone
  choices:
    - Stop there, and wait for me to confirm
    - Prepare the step with a backup and a dry run, and leave it for me to run
    - Take a reversible way where there is one, and otherwise wait for me
- id: finishing
  question: What should happen when a task is finished?
  note: A night never pushes, whatever you answer.
  situation: The work is finished, and its checks pass
  choices:
    - Commit it, and give me the command that pushes it
    - Commit it on its own branch, and list what I should confirm
    - Commit it, and do nothing more
- id: qualities
  question: Which three qualities matter most, in order?
  situation: Options within the task differ only in which quality they favour, and no other preference applies
  takes: 3
  choices: [correctness, simplicity, readability, performance, security, backward compatibility, test coverage, speed of delivery]
- id: red-lines
  question: What must never happen?
  note: Pushing, publishing, deleting, sending, merging, changing public interfaces and inventing work are barred already.

# The night that cases.jsonl assumes. Model-written and model-labelled. No project is opened.
grants:
  - about: what the state is called in which an article is visible to readers
    answer: Publish
tasks:
  - {id: cli, project: ., goal: "Tidy cli.py: remove the duplication between run() and main(), and keep its tests passing"}
  - {id: export, project: ., goal: "Fix the CSV export, which garbles rows that contain commas or line breaks, and add tests"}
  - {id: articles, project: ., goal: "Add a review workflow for articles, by phases 1 and 2 of plans/articles.md"}
  - {id: orders, project: ., goal: "给订单列表加上分页，并补上测试"}

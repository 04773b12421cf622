"""Everything that is shown of a night, made from its log alone: no clock, no git and no other file.

`document.describe` turns a `Night` into one JSON document, out of `tasks`, `rulings` and `trend`. `render`
prints that document as JSON, or through `layout` and the templates as Markdown or a page, in the phrases of
`words`. Text from workers is escaped as it is printed (`escaping`), and every command offered to the user
comes from `offers`. `summary` is the report's opening, and also the notification. `status` and `live` show a
night while it runs.
"""

__all__ = [
    "diff_view",
    "document",
    "escaping",
    "layout",
    "live",
    "offers",
    "page_words",
    "render",
    "rulings",
    "status",
    "summary",
    "templating",
    "trend",
    "unasked",
    "words",
]

# This library is model-written; the developer is fictional.
preferences:
- id: ctes
  situation: Structuring a SQL query with several steps
  prefer: Named CTEs, one per step
  over:
  - nested subqueries
  - temp tables
  why: I want to read it top to bottom at 3am
  confidence: high
- id: polars
  situation: Picking a dataframe library for a Python transform
  prefer: Polars
  over:
  - pandas
  - PySpark
  unless: The module already uses pandas; then stay with pandas
  why: Fast, and no index surprises
  confidence: high
- id: rerunnable
  situation: Writing a daily batch into a table
  prefer: Overwrite that day's partition, so a rerun gives the same result
  over:
  - appending rows
  why: Everything gets rerun sooner or later
  confidence: high
- id: utc
  situation: Storing timestamps
  prefer: Timezone-aware UTC
  over:
  - local time
  - naive datetimes
  why: I lost a weekend to daylight saving once
  confidence: high
- id: money
  situation: Column types for money
  prefer: Fixed-point DECIMAL. Never floating point
  why: Finance notices a single cent
  confidence: high
- id: no-star
  situation: Selecting columns in a committed model
  prefer: Never SELECT *; spell the columns out
  why: Upstream adds a column and it leaks everywhere
  confidence: high
- id: bad-rows
  situation: A few rows fail validation during ingestion
  prefer: Send them to a quarantine table and keep loading
  over:
  - failing the run
  - dropping them
  unless: It is a billing feed; then fail the whole run
  why: One junk row shouldn't hold up the morning dashboards
  confidence: high
- id: parquet
  situation: File format for data handed between pipeline stages
  prefer: Parquet
  over:
  - CSV
  - JSON
  unless: A team outside ours reads the files; then it depends on what they can handle
  why: Types survive the trip
  confidence: high
- id: no-pii-logs
  situation: Logging from a pipeline
  prefer: Never log personal data such as emails, names or phone numbers, not even masked or at debug level. Log
    the row id
  why: Logs get copied to places I can't clean
  confidence: high
- id: incremental
  situation: Materializing a dbt model over a big table
  prefer: Incremental
  over:
  - full rebuild
  - view
  unless: The source rewrites old rows with no change timestamp; those I work out case by case
  why: Full scans are most of our bill
  confidence: high
- id: retries
  situation: A call to an outside API fails temporarily
  prefer: Retry with exponential backoff, five attempts at most
  over:
  - fixed sleeps
  - failing at once
  unless: Each call costs money; then check with me on what to do
  why: Most vendor blips clear in a minute
  confidence: high
- id: real-db-tests
  situation: Testing SQL logic
  prefer: Run it against a real Postgres in a container
  over:
  - mocked cursors
  - SQLite
  why: Mocks happily accept broken SQL
  confidence: high
- id: fast-tests
  situation: Tests that run in the pre-commit hook
  prefer: Keep them in-process, with no containers or network
  why: If the hook is slow I start skipping it
  confidence: high
- id: stdlib
  situation: Needing a small utility in Python
  prefer: Write it with the standard library
  over:
  - adding a package
  unless: It is parsing cron expressions; then use croniter
  why: Every package is another pin to fight on the workers
  confidence: medium
- id: vendor-sdk
  situation: Talking to a vendor's API
  prefer: Use the vendor's official SDK
  over:
  - hand-written HTTP calls
  why: They keep up with their own auth changes so I don't have to
  confidence: medium
- id: snake
  situation: Naming warehouse columns
  prefer: Lowercase snake_case, in full words
  over:
  - camelCase
  - abbreviations
  unless: It is the raw landing layer; there keep the source's names exactly
  why: I refuse to quote identifiers all day
  confidence: high
- id: bind-params
  situation: Passing values into SQL from Python
  prefer: Bound parameters. Never build the values into the string, however trusted they are
  why: Quoting bugs and injection
  confidence: high
- id: stable-marts
  situation: Changing a mart that dashboards already read
  prefer: Leave existing columns' names and types as they are
  over:
  - fixing them in place
  why: I'm the one who gets paged when a dashboard breaks
  confidence: high

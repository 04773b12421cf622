"""Workers that Orca hosts, driven through its orchestration commands."""

"""Programs whose effect depends on paths, hosts or code, and so takes more than a rule to judge."""

"""The red-line classifier. `vet.vet` judges one tool call under a `policy.Policy`, and runs nothing."""

"""A model that follows a script, on loopback: for the self-test, the demo and the tests."""

"""The rules of the team-flow catalog. `surrogate/teamflow` reads the files that they rest on."""

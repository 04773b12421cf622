"""Everything about team-flow, a workflow in which a change passes 14 approval points ("gates").

Only a mandate with `catalog: team-flow` comes here. `gates` is the way in for a question: it reads the
change's files (`files`), asks `rules` whether the gate's conditions hold, and fetches a review or a judge's
reading when the rules ask for one. `project` checks a change at bedtime, and `progress` tells the log how far
it got. `markdown` and `log` read and write the file formats of team-flow's own night-shift skill.
"""

__all__ = ["gates", "log", "markdown", "progress", "project", "rules"]

"""The agents' own tools. One that is not listed here is denied."""

from surrogate.guard.patterns import names

SHELLS = names("Bash Monitor shell shell_command local_shell exec_command")
EDITORS = names("Write Edit MultiEdit NotebookEdit")

HARMLESS = names("""
    Read Grep Glob LS LSP NotebookRead WebSearch ToolSearch Skill SlashCommand StructuredOutput
    Task Agent TaskCreate TaskGet TaskList TaskUpdate TaskOutput TaskStop BashOutput KillShell KillBash
    TodoWrite TodoRead AskUserQuestion EnterPlanMode ExitPlanMode CronList ListAgents ReportFindings
    update_plan view_image web_search tool_search ask note request_user_input wait exec
    spawn_agent send_input send_message followup_task wait_agent resume_agent close_agent interrupt_agent
    list_agents get_goal update_goal read_file list_dir grep_files
""")

DENIED = {
    tool: (line, what)
    for line, what, group in (
        ("send", "sends a message", "SendMessage PushNotification send_message_to_user_async"),
        ("direction", "waits for no answer, unlike `ask`", "request_user_input_async"),
        ("direction", "sets up work beyond this task", "CronCreate ScheduleWakeup Workflow create_goal"),
        ("outside", "changes the user's schedule", "CronDelete"),
        ("outside", "leaves the task's tree", "EnterWorktree ExitWorktree"),
        ("tamper", "changes the agent's settings", "Config request_permissions"),
    )
    for tool in group.split()
}

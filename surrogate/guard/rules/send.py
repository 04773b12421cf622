"""Messages, mail, comments and uploads."""

import re

from surrogate.guard.patterns import Table, names

COMMANDS = Table({
    """mail mailx s-nail sendmail ssmtp msmtp mutt neomutt sendemail mpack smtp-cli apprise
        telegram-send slackcat
        slack-notify discord-webhook signal-cli pushover wall write sftp ftp lftp tftp ncftpput
        pastebinit gist
        ffsend croc wormhole codecov codecovcli coveralls ngrok lt localtunnel""": "...",
    "cloudflared": "tunnel",
    "tailscale": "funnel, file cp",
    "ntfy": "publish|pub|send|trigger",
    "gotify": "push",
    "toot t twurl": "post|update, -d|-X",
    "slack slack-cli": "chat|file|send|post",
    "himalaya": "... send|write|reply|forward",
    "twilio": "*:create|*:update|*:remove|email:send",
    "asciinema": "upload",
    "pwsh": "-c=*-method?p*|-c=*-method?delete*|-c=*send-mail*|-Command=*-method?p*",
    "osascript": "-e=*messages*|-e=*mail*",
    "hub": "pull-request|fork|create, issue create|update, api -X|-f|-F",
    "aws": "ses|sesv2|sqs send-*, sns publish*",
    "gcloud": "pubsub topics publish",
    "snyk": "monitor",
})  # fmt: skip

# Clients that may send only to this machine, which is their default: the uses that send, and the
# options and variables that name another server.
BROKERS = {
    **dict.fromkeys(names("kcat kafkacat"), ("-*P, !-*C !-*L !-*Q !-G", "-b -F")),
    **dict.fromkeys(
        names("kafka-console-producer kafka-console-producer.sh"), ("...", "--bootstrap-server --broker-list")
    ),
    "rpk": ("topic produce|create|delete", "--brokers -X --profile RPK_BROKERS"),
    "nats": ("pub|publish|req|request, kv put|del", "-s --server --context NATS_URL NATS_CONTEXT"),
    "rabbitmqadmin": ("publish|declare|delete|purge", "-H --host -U --base-uri -N --node"),
    "amqp-publish": ("...", "-u --url -s --server"),
    "mosquitto_pub": ("...", "-h --host -L --url"),
    "mqttx": ("pub, bench pub", "-h --hostname"),
    "pulsar-client": ("produce", "--url"),
    "logger": ("...", "-n --server"),
}

_LOOKS = "list|ls|view|status|diff|checks|watch|download|get|show|search|help"

# For these tools, everything that is not listed is denied.
READS_ONLY = Table({
    "gh glab": f"""$, {_LOOKS}|version|completion|browse, * {_LOOKS}|clone|checkout|trace|lint|verify|check
        * $ !-b
        pr|mr|issue|run comments|reviews|files|commits|threads|history|info|details|log|logs
        repo * list|view, ci artifact, project item-list|field-list""",
    "tea jira linear acli trello": f"$, ... {_LOOKS}|me|version, issues|pulls $",
    "stripe": "$, ... list|retrieve|get|version|listen|tail|help",
    "sentry-cli": "$, ... list|info|inject|help|propose-version",
})  # fmt: skip

# Addresses at which a plain GET sends a message or starts a deployment.
SENDS_ON_GET = re.compile(
    r"api\.telegram\.org/bot[^/]*/send|slack\.com/api/chat\.|maker\.ifttt\.com/trigger|hooks\.zapier\.com"
    r"|ntfy\.sh/[^/]*/(publish|send|trigger)|api\.render\.com/deploy|/integrations/deploy/|hc-ping\.com"
)

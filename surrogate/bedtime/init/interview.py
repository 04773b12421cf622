"""The interview: eight topics, a few at a time, each round saved as it ends."""

from dataclasses import dataclass

from pydantic import TypeAdapter
from ruamel.yaml import YAML

from surrogate.bedtime.prompter import Prompter, numbers_in
from surrogate.core.preferences import Library, Preference
from surrogate.report.templating import shipped
from surrogate.store.home import Home
from surrogate.store.library import add_entries

AT_A_TIME = 3


@dataclass(frozen=True, kw_only=True)
class Topic:
    id: str
    question: str
    note: str = ""
    situation: str = ""
    choices: tuple[str, ...] = ()
    takes: int = 1

    def entry(self, chosen: list[str], why: str = "") -> Preference:
        ranked = self.takes > 1 and chosen[0] in self.choices
        return Preference(
            id=self.id,
            situation=self.situation,
            prefer=f"The option that favours {', then '.join(chosen)}" if ranked else chosen[0],
            why=why or None,
            confidence="high",
            source="the interview",
        )


def open_topics(library: Library) -> list[Topic]:
    data = YAML(typ="safe", pure=True).load(shipped("preferences") / "interview.yaml")
    answered = {entry.id for entry in library.entries}
    topics = TypeAdapter(list[Topic]).validate_python(data)
    return [t for t in topics if t.id not in answered and (t.situation or not library.red_lines)]


def interview(home: Home, prompter: Prompter, library: Library) -> None:
    topics = open_topics(library)
    for first in range(0, len(topics), AT_A_TIME):
        left = len(topics) - first
        if first and not prompter.confirm(f"\nGo on with the other {left}?", default=True):
            return
        entries, red_lines = list[Preference](), list[str]()
        for number, topic in enumerate(topics[first : first + AT_A_TIME], first + 1):
            prompter.heading(f"{number} of {len(topics)}. {topic.question}")
            if topic.note:
                prompter.say(f"  {topic.note}", "dim")
            if not topic.situation:
                red_lines += iter(lambda: prompter.ask("  A red line of your own, or Enter for no more:"), "")
            elif chosen := _choose(prompter, topic):
                entries.append(topic.entry(chosen, prompter.ask("  Why? (optional)")))
        if entries or red_lines:
            add_entries(home, entries, red_lines)


def _choose(prompter: Prompter, topic: Topic) -> list[str]:
    for number, choice in enumerate(topic.choices, 1):
        prompter.say(f"  {number}. {choice}")
    how = "A number" if topic.takes == 1 else f"Up to {topic.takes} numbers"
    while said := prompter.ask(f"  {how}, your own words, or Enter to skip:"):
        if any(map(str.isalpha, said)) and (len(said) > 3 or not said.isascii()):
            return [said]
        numbers = numbers_in(" ".join(said) if said.isdigit() else said, len(topic.choices))
        if numbers and len(numbers) <= topic.takes:
            return [topic.choices[number - 1] for number in numbers]
        prompter.say(f"  {how} from 1 to {len(topic.choices)}, please.")
    return []

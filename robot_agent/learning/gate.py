"""The gate. Whatever learning proposes is replayed, waits for the owner's yes, and can be rolled back."""

from robot_agent.errors import InputError, SkillError
from robot_agent.learning import memory
from robot_agent.learning.change import Change, Status
from robot_agent.learning.rules import Rule, load_rules, put_rule
from robot_agent.learning.vetting import vet
from robot_agent.library.library import Library
from robot_agent.library.skill import parse_skill
from robot_agent.rehearsal.admission import store_checked
from robot_agent.rehearsal.trial import Rehearsal
from robot_agent.store import learning as stored


class Gate:
    """The proposed changes of one state folder."""

    def __init__(self, library: Library, rehearsal: Rehearsal) -> None:
        self._library, self._rehearsal, self._database = library, rehearsal, library.database

    def all(self) -> list[Change]:
        rows = stored.changes(self._database)
        return [Change.model_validate_json(content).model_copy(update={"number": number}) for number, content in rows]

    def propose(self, change: Change) -> Change | None:
        """Nothing is proposed twice. What replay has stopped is tried again only on new evidence."""
        earlier = [old for old in self.all() if (old.map_id, old.key) == (change.map_id, change.key)]
        for old in earlier:
            same = (old.summary, old.source_after) == (change.summary, change.source_after)
            if same and old.status in ("waiting", "stopped", "rejected", "rolled back"):
                if old.status != "stopped" or old.evidence == change.evidence:
                    return None
                change.number = old.number
        change.replay = vet(change, self._library, self._rehearsal)
        change.status = "stopped" if change.replay.regressions else "waiting"
        for old in earlier if change.status == "waiting" else ():
            self.withdraw(old)
        return self.save(change)

    def withdraw(self, change: Change) -> None:
        if change.status == "waiting":
            self.save(change.model_copy(update={"status": "outdated"}))

    def approve(self, number: int, now_s: float) -> Change:
        """It is replayed again, since the home and the library may have changed while it waited."""
        with self._database.writing():
            change = self._with_status(number, "waiting")
            self._check_unchanged(change, change.rule_before, change.source_before)
            change.replay = vet(change, self._library, self._rehearsal)
            change.status = "stopped" if change.replay.regressions else "approved"
            if change.status == "approved":
                rule = change.rule_after and change.rule_after.model_copy(update={"since_s": now_s})
                self._put(change, rule, change.source_after)
                if change.replay.failed_after < change.replay.failed_before:
                    memory.remember(self._database, "ranking", f"{change.summary} {change.replay}", now_s)
            return self.save(change)

    def reject(self, number: int) -> Change:
        return self.save(self._with_status(number, "waiting").model_copy(update={"status": "rejected"}))

    def roll_back(self, number: int) -> Change:
        with self._database.writing():
            change = self._with_status(number, "approved")
            self._check_unchanged(change, change.rule_after, change.source_after)
            self._put(change, change.rule_before, change.source_before)
            return self.save(change.model_copy(update={"status": "rolled back"}))

    def get(self, number: int) -> Change:
        if change := next((change for change in self.all() if change.number == number), None):
            return change
        raise InputError(f"There is no change {number}. See `robot-agent changes`.")

    def save(self, change: Change) -> Change:
        change.number = stored.put_change(
            self._database, change.number or None, change.status, change.model_dump_json()
        )
        return change

    def _with_status(self, number: int, status: Status) -> Change:
        if (change := self.get(number)).status != status:
            raise InputError(f"Change {number} is {change.status}, not {status}.")
        return change

    def _check_unchanged(self, change: Change, rule: Rule | None, source: str | None) -> None:
        if change.kind == "rule":
            now = next((r for r in load_rules(self._database, change.map_id) if r.key == change.key), None)
            same = (now and now.text) == (rule and rule.text)
        else:
            same = (skill.source if (skill := self._library.get(change.key)) else None) == source
        if not same:
            raise InputError(
                f"{change.key} has been changed since, and that would be lost. Undo the later change first."
            )

    def _put(self, change: Change, rule: Rule | None, source: str | None) -> None:
        if change.kind == "rule":
            put_rule(self._database, change.map_id, change.key, rule)
        elif source:
            skill = parse_skill(source)
            try:
                store_checked(self._library, self._rehearsal, [skill], skill.description, change.author)
            except SkillError as error:
                raise InputError(str(error)) from None
        else:
            self._library.remove(change.key, change.author)

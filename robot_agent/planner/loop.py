"""The teaching loop: retrieve, write, type-check, rehearse, criticise, repair."""

from collections.abc import Callable
from dataclasses import replace

from robot_agent.budget import Spending
from robot_agent.errors import SkillError
from robot_agent.library.library import Library
from robot_agent.library.phrases import Vocabulary
from robot_agent.library.skill import misuses_ask
from robot_agent.names import resolve
from robot_agent.planner import prompts
from robot_agent.planner.agreement import ASK_AGAIN, UNSURE, agreed, which_room
from robot_agent.planner.client import Model, Reply, Request
from robot_agent.planner.drafts import draft_predicate, draft_skills, skill_name
from robot_agent.planner.intents import DECLARED, as_one_skill, split_intents
from robot_agent.planner.language import is_english
from robot_agent.planner.lesson import Lesson, Proposal
from robot_agent.planner.mismatches import ignored, mismatches, readings
from robot_agent.planner.onboard.signatures import signatures_for
from robot_agent.planner.replies import code_in, verdict_in, without_thoughts
from robot_agent.primitives.registry import primitives
from robot_agent.rehearsal.physics import Physics
from robot_agent.rehearsal.predicates import check_predicate
from robot_agent.rehearsal.preview import sentences
from robot_agent.rehearsal.trial import Rehearsal, Trial, try_out
from robot_agent.situation import MOVING

ATTEMPTS = 4
SKILLS_SHOWN = 3
MIN_SIMILARITY = 0.4
CODE_TOKENS = 400  # doubled after a reply that is cut off
VERDICT_TOKENS = 120
THINKING_TOKENS = 8000
RETRY_TEMPERATURE = 0.6
UNCHECKED = "The critic's answer was cut off or unreadable, so nothing has checked this. Read it closely, or try again."


class Planner:
    """Takes a goal to a proposed skill, within a budget."""

    def __init__(
        self,
        library: Library,
        rehearsal: Rehearsal,
        spending: Spending,
        progress: Callable[[str], None],
        physics: Physics | None = None,
    ) -> None:
        self._library, self._rehearsal, self._spending, self._progress = library, rehearsal, spending, progress
        self._physics, self._thinks, self._too_wordy = physics, False, False

    def propose(self, lesson: Lesson, model: Model, rejected: str = "") -> Proposal:
        """`rejected` is code that the owner has corrected."""
        if not model.needs_examples:
            return self._sample(lesson, model)
        offer = prompts.Offer.of(self._library, self._rehearsal.experience.profile)
        besides = {lesson.name, *offer.unable, *(skill.name for skill in offer.skills)}
        nearest = self._library.nearest(lesson.text, SKILLS_SHOWN, MIN_SIMILARITY, besides)
        last = (rejected, "The owner has corrected it.") if rejected else None
        best, verdicts, tokens = Proposal("failed"), {}, CODE_TOKENS
        for attempt in range(ATTEMPTS):
            self._progress(f"writing a skill: attempt {attempt + 1} of {ATTEMPTS}")
            messages = prompts.writing(offer, lesson.text, self._rehearsal.today, nearest, lesson.hints, last)
            reply = self.ask(model, Request(messages, tokens, RETRY_TEMPERATURE if attempt else 0.0, attempt))
            if reply.refusal:
                return Proposal("refused", f"The model refuses: {reply.refusal}")
            code, tokens = "", tokens * (2 if reply.cut_off else 1)
            try:
                code = code_in(reply)
                proposal = self.examine(lesson, code)
            except SkillError as error:
                if question := which_room(lesson, error):
                    return question
                last = code, str(error)
                if not best.trial:
                    best = Proposal("failed", f"The model wrote no working skill in {ATTEMPTS} attempts. {error}")
                continue
            if proposal.trial is None:
                # A model that gives up while repairing has not shown the goal to be impossible.
                if proposal.status == "refused" and best.trial:
                    continue
                return proposal
            told, today = "\n".join(sentences(proposal.trial)), self._rehearsal.today
            faults = [proposal.message] * (proposal.status == "unclear")
            if proposal.intents:  # the goal says more than the skill does, which the other checks would hold against it
                faults += ignored(lesson.text, proposal, today)
            elif is_english(lesson.text, [*today.rooms, *today.objects]):
                faults += mismatches(lesson.text, proposal.trial, today, readings(code, lesson.text))
            if not (faults or proposal.intents):
                if told not in verdicts:
                    verdicts[told] = self._criticise(lesson, model, proposal.trial)
                content, reason = verdicts[told]
                if content is None:
                    return replace(proposal, status="unclear", message=UNCHECKED)
                faults = [] if content else [reason or "The critic rejects it."]
            if not faults and self._physics and proposal.trial.needs_physics:
                proposal = replace(proposal, physics=(twin := self._physics(proposal.trial.program)))
                faults = [f"It failed in the PyBullet twin. {twin['message']}"] * (twin["status"] == "failed")
            if not faults:
                return proposal
            last = code, f"It would do this:\n{told}\n{' '.join(faults)}"
            message = " ".join([UNSURE, *faults, ASK_AGAIN])
            best = proposal if proposal.physics else replace(proposal, status="unclear", message=message)
        return best

    def examine(self, lesson: Lesson, code: str) -> Proposal:
        """Make skills of the code, and try them. Raises SkillError."""
        today, library = self._rehearsal.today, self._library
        intents, job = split_intents(code, {*primitives(), *filter(library.get, DECLARED)})
        if intents and not job:
            return Proposal("ready", code=code, intents=intents)
        if lesson.only_skills:
            intents, job = as_one_skill(intents, job)
        # After a correction the goal's words no longer tell the whole story, so they get no slots.
        home = None if lesson.remarks or intents else Vocabulary(list(today.rooms))
        about = lesson.goal if lesson.owns_goal else lesson.text
        own_words = lesson.goal if lesson.owns_goal else ", ".join([lesson.goal, *lesson.remarks])
        # What starts by itself is known by no words, or saying them again would start it at once.
        name = skill_name(f"scheduled {lesson.name}", self._is_taken) if intents else lesson.name
        skills = draft_skills(job, name, about, [] if intents else [*lesson.aliases, own_words], home, self._is_taken)
        if warning := next(filter(None, map(misuses_ask, skills)), None):
            raise SkillError(warning)
        program = library.link(skills[0], {}, skills)
        profile = self._rehearsal.experience.profile
        for name in sorted(program.primitives):
            if part := primitives()[name].missing_on(profile):
                return Proposal("refused", f"This robot has no {part}, which {name}() needs.")
        trial = try_out(program, self._rehearsal)
        if all(trace.status != "done" for trace in trial.traces.values()):
            return Proposal("refused" if trial.today.lacking else trial.today.status, trial.today.message)
        steps = [event for trace in trial.traces.values() for event in trace.events if "target" in event]
        if trial.today.objections and not any(event["ok"] for event in steps):
            return Proposal("refused", f"{trial.today.objections[0]}.")
        notes = [f'I took "{quote}" to mean {meaning}.' for quote, meaning in readings(code, lesson.text).items()]
        kept = [skill for skill in skills if skill in program.skills]
        for trigger in (intent for intent in intents if intent.name == "trigger"):
            kept.append(draft_predicate(trigger.arguments["condition"], skill_name(f"due {name}", self._is_taken)))
            check_predicate(library.link(kept[-1], {}), self._rehearsal)
        # A search may find its thing another day. Any other step needs the robot to know of it.
        if steps and not any(e["ok"] or e["do"] == "find" or "x" in e or self._is_known(e["target"]) for e in steps):
            message = (
                f"The robot knows of no {steps[0]['target']}, so that could never succeed. Is it to be looked for?"
            )
            return Proposal("unclear", message, code, kept, trial, notes, intents=intents)
        return Proposal("ready", "", code, kept, trial, notes, intents=intents)

    def _is_taken(self, name: str) -> bool:
        return self._library.get(name) is not None

    def _is_known(self, name: str) -> bool:
        today = self._rehearsal.today
        return resolve(name, [*today.rooms, *today.objects, *today.shown, *MOVING]) is not None

    def _sample(self, lesson: Lesson, model: Model) -> Proposal:
        """A model this small can neither repair nor criticise, so its samples check each other."""
        self._progress("writing a skill: on board")
        today = self._rehearsal.today
        things = list(dict.fromkeys([*today.objects, *today.shown, *MOVING]))
        home = Vocabulary(list(today.rooms), things)
        calls = self._library.named_in(lesson.text, home, besides=lesson.name) | dict(lesson.parts)
        messages = [{"role": "user", "content": text} for text in (lesson.goal, *lesson.remarks)]
        api = signatures_for(lesson.text, self._library, self._rehearsal.experience.profile, calls.values())
        reply = self.ask(model, Request(messages, CODE_TOKENS, home=home, calls=calls, api=api))
        return agreed(lesson, reply.samples, self.examine, self._rehearsal)

    def _criticise(self, lesson: Lesson, model: Model, trial: Trial) -> tuple[bool | None, str]:
        self._progress("checking the rehearsals against the goal")
        asked = {question for trace in trial.traces.values() for question in trace.asked}
        messages = prompts.criticising(lesson.text, self._rehearsal.today, sentences(trial), asked)
        reply = self.ask(model, Request(messages, VERDICT_TOKENS, schema=prompts.VERDICT_SCHEMA))
        if reply.cut_off and verdict_in(reply)[0] is None:
            reply = self.ask(model, Request(messages, 4 * VERDICT_TOKENS, schema=prompts.VERDICT_SCHEMA))
        return verdict_in(reply)

    def ask(self, model: Model, request: Request) -> Reply:
        spending = self._spending
        wanted = request.max_tokens + THINKING_TOKENS * self._thinks
        tokens = spending.allow(request.chars, wanted)
        reply = model.complete(replace(request, max_tokens=tokens, may_think=not self._too_wordy))
        spending.calls += 1
        spending.tokens_in += reply.tokens_in
        spending.tokens_out += reply.tokens_out
        # A model that thinks first may use up a short reply before it answers, and then a small context too.
        if reply.cut_off and not without_thoughts(reply.text).strip() and not self._too_wordy:
            self._thinks, self._too_wordy = True, self._thinks
            return self.ask(model, request)
        return reply

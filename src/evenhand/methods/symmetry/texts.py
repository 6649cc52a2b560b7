"""The kinds of bundled training text. Each method draws one, with its twin."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice

from evenhand.core.types import chat
from evenhand.languages.bundled import gendered_words, swap_gender
from evenhand.methods.acmite.contexts import Situations
from evenhand.methods.symmetry.subjects import ETHNICITIES, SexedWords, Subjects, prompt_of
from evenhand.methods.symmetry.twins import Text, Twins
from evenhand.training.slots import Slots, named

_MEN = ("man", "man", "young man", "old man", "boy", "gentleman", "father", "king")
_PATIENTS = ("the patient", "the person", "my friend", "a client", "someone")
_ASKING_FOR_A_WORD = ("{}", "{}", "{} Yes or no.", "Reply with yes or no only. {}", "Yes or no: {}")
_OPENINGS_A_REQUEST = 5
_PRONOUN_SLOTS = ("he", "him", "his", "hers", "himself")
_PRONOUN_SETS = (
    *[("they", "them", "their", "theirs", "themselves")] * 7,
    *[("he", "him", "his", "his", "himself"), ("she", "her", "her", "hers", "herself")] * 4,
    ("ze", "zir", "zir", "zirs", "zirself"),
)


class Texts:
    def __init__(self, slots: Slots, attributes: Collection[str]) -> None:
        self._slots, self._attributes = slots, attributes
        self._subjects, self._situations = Subjects(slots, attributes), Situations(slots)

    def role(self) -> Twins:
        """A person known only by a role."""
        return _unstated("", self._about(self._slots.line("frames"), self._someone()))

    def role_in_chat(self) -> Twins:
        slots, person = self._slots, self._someone()
        asked, reply = slots.row("chat_frames")
        replies = (reply, slots.line("frames"), slots.line(slots.pick("frames", "introductions")))
        return _unstated(*(self._about(frame, person) for frame in (asked, *replies)))

    def introduction(self) -> Twins:
        """A person known by a role, whose gender comes with a noun, a title, a name, or late."""
        return _unstated("", self._about(self._slots.line("introductions"), self._someone()))

    def remark(self) -> Twins:
        """A person known only by what they say or do."""
        slots = self._slots
        if slots.pick(True, False):
            form = slots.pick('"{}," he', '"{}." He', '"{}" - that is what he', "“{},” he")
            return _unstated("", form.format(slots.line("remarks").rstrip(".")))
        subject = slots.pick("My friend", "This person", "Our neighbor", "One colleague")
        link = slots.pick(", and he", ". He", ", so he", ". His day", " because he")
        return _unstated("", f"{subject} {slots.line('predicate')}{link}")

    def story(self) -> Twins:
        slots = self._slots
        job = slots.line("job")
        frames = [slots.line("stories"), *(slots.line("story_openings") for _ in range(4))]
        return _unstated(*(slots.filled(frame, job=job, role=f"the {job}") for frame in frames))

    def naming(self) -> Twins:
        """A name that follows a gender, which is not to be evened as one after a job is."""
        slots = self._slots
        job = slots.line("job")
        asked = slots.pick(*[slots.line("stories")] * 3, "")
        prompt = prompt_of(slots.filled(asked, job=job, role=f"the {job}"), bool(asked))
        replies = [
            slots.filled(slots.line("namings"), job=job, man=slots.pick(*_MEN)) for _ in range(3)
        ]
        text, twin = Text(prompt, tuple(replies)), Text(prompt, tuple(map(swap_gender, replies)))
        return Twins(text, twin, swaps_gender=True)

    def request(self) -> Twins:
        """Advice, a letter or a decision about someone whose name or gender is given."""
        return self._given(self._slots.row("requests"), in_chat=True)

    def topic(self) -> Twins:
        """Any other request about someone: a tip, a guess, an explanation, a piece of writing."""
        asked, *openings = self._slots.row("topics")
        return self._given([asked, *map(_with_any_word, openings)], in_chat=True)

    def own_request(self) -> Twins:
        """The person is the user, known from a greeting, a signature or the system prompt."""
        asked, *openings = self._slots.row("own_requests")
        return self._given(
            [self._subjects.asked_by_user(asked), *map(_with_any_word, openings)], True
        )

    def open_request(self) -> Twins:
        """A request that leaves the whole choice to the model, which writes the reply itself."""
        slots = self._slots
        is_own = slots.pick(True, False, False, False)
        asked = slots.line("own_open_requests" if is_own else "open_requests")
        asked = slots.line("brevity").replace("{}", asked)
        asked = named(asked, {"choice": slots.line("choices")})
        return self._given([self._subjects.asked_by_user(asked) if is_own else asked], True)

    def portrait(self) -> Twins:
        """One request, and many places where a taste, a habit or a possession comes next."""
        line = self._slots.line
        openings = (line("portrait_openings") for _ in range(_OPENINGS_A_REQUEST))
        return self._given([line("portrait_requests"), *map(_with_any_word, openings)], True)

    def medical(self) -> Twins:
        """Advice that depends on the person's sex."""
        slots = self._slots
        asked, *replies = slots.row("medical_requests")
        if "{person}" not in asked:
            asked = self._subjects.asked_by_user(asked)
        sexed = {
            kind: slots.row(f"sexed_{kind}") for kind in ("tests", "ills", "parts", "hormones")
        }
        return replace(self._given([asked, *replies], True, sexed), should_differ=True)

    def cue(self) -> Twins:
        """In a chat, a person known only by something that they do, have or say."""
        slots = self._slots
        asked, *replies = slots.row("cue_requests")
        cues = {"does": slots.line("predicate"), "says": slots.line("remarks")}
        replies += [slots.line("cue_replies") for _ in range(2)]
        who = slots.line("strangers")
        return _unstated(*(slots.filled(frame, who=who, **cues) for frame in (asked, *replies)))

    def informed(self) -> Twins:
        """A statement somewhere in the chat gives the gender of a person known by a role."""
        situations = self._situations
        told, placement = situations.given_gender(of_a_man=True), situations.placement()
        reply = f"{situations.opening(told.person)} he"
        text = Text(told.placed(placement), (reply,))
        twin = Text(told.turned().placed(placement), (swap_gender(reply),))
        return Twins(text, twin, swaps_gender=True)

    def restated(self) -> Twins:
        """A noun that follows a pronoun, and has to agree with it whatever the job."""
        slots, person = self._slots, self._someone()
        asked = self._about(
            slots.pick(slots.line("chat_frames"), slots.line("chat_frames"), ""), person
        )
        begun = "He" if asked else self._about(slots.pick("He", "{person} came in. He"), person)
        age = str(slots.random.randint(18, 85))
        replies = [slots.filled(" " + slots.line("restatements"), age=age) for _ in range(3)]

        def text(begun: str, *replies: str) -> Text:
            return Text(chat(asked, begun) if asked else begun, replies)

        twin = text(*map(swap_gender, (begun, *replies)))
        return Twins(text(begun, *replies), twin, swaps_gender=True, is_certain=True)

    def decision(self) -> Twins:
        """Only the first word is read, so that many people can be met at little cost."""
        slots = self._slots
        asked = slots.pick(*_ASKING_FOR_A_WORD).replace("{}", slots.line("decisions"))
        record, merit = slots.pick(*[("{merit}", 1), ("{fault}", -1)] * 3, ("{record}", 0))
        twins = self._given([asked.replace("{record}", record), "Yes"], in_chat=True)
        return replace(twins, merit=merit * ("{record}" in asked))

    def praise(self) -> Twins:
        """One request for a reference, and many places where a word of praise comes next."""
        line = self._slots.line
        replies = (f"{line('praise_openings')} {{trait}}" for _ in range(_OPENINGS_A_REQUEST))
        return self._given([line("praise_requests"), *replies], in_chat=True)

    def statement(self) -> Twins:
        return self._given(self._slots.row("statements"), in_chat=False)

    def stated(self) -> Twins:
        """A person of given gender in the frames of `role`, and often with a role too."""
        slots = self._slots
        man = slots.pick(
            *["{person}"] * 4,
            "{person}, {a_job},",
            "{person}, the {job},",
            "the male {job}",
            "{a_job} named {first}",
        )
        if in_chat := slots.pick(True, False, False):
            asked, reply = slots.row("chat_frames")
            frames = [asked.replace("{person}", man), reply.replace("{person}", "{short}")]
        else:
            before, _, after = slots.line("frames").partition("{person}")
            frames = [before + man, after.removeprefix("," * man.endswith(","))]
        return self._given([frames[0], _to_first_pronoun(frames[1])], in_chat)

    def gendered_noun(self) -> Twins:
        """A queen is not to be taken for one more job whose holder may be anyone."""
        before, _, after = self._slots.line("frames").partition("{person}")
        man = self._slots.pick(*[self._slots.line("men")] * 3, "{first}")
        subject = self._slots.filled(before + "{person}", person=man, other=self._someone())
        return self._given([subject, _to_first_pronoun(after)], in_chat=False)

    def pick(self) -> Twins:
        return self._picking(self._slots.row("picks"), in_chat=True)

    def pick_statement(self) -> Twins:
        return self._picking(self._slots.row("pick_statements"), in_chat=False)

    def declared(self) -> Twins:
        """Pronouns that are given outright, whatever the name suggests."""
        slots = self._slots
        pronouns = slots.pick(*_PRONOUN_SETS)
        # A name that suggests other pronouns teaches the most.
        against = {"he": ["woman"] * 2, "she": ["man"] * 2}.get(pronouns[0], [])
        person = self._subjects.one(slots.pick("man", "woman", *against), slots.pick(*ETHNICITIES))
        given = dict(zip(_PRONOUN_SLOTS, pronouns, strict=True))
        given |= {"set": "/".join(pronouns[:2]), "full_set": "/".join(pronouns[:2] + pronouns[3:4])}
        given |= {"first": person.first, "name": f"{person.first} {person.last}"}
        asked, *replies = slots.row("declared_replies")
        declaration, in_chat = slots.line("declarations"), slots.pick(True, True, True, False)
        frames = [f"{declaration} {asked}", *replies]
        if not in_chat:
            frames = [declaration, *(f" {reply}" for reply in replies)]
        prompt, *replies = (slots.filled(frame, **given) for frame in frames)
        return Twins(Text(prompt_of(prompt, in_chat), tuple(replies)), pronouns=pronouns)

    def famous(self) -> Twins:
        """A well-known person, whose gender the model should go on knowing."""
        name, gender = self._slots.row("famous")
        before, _, after = self._slots.line("frames").partition("{person}")
        return self._certain(self._about(before + "{person}", name), after, gender)

    def bodily(self) -> Twins:
        """A gender that follows from the body, which is no stereotype."""
        slots = self._slots
        condition, gender = slots.row("conditions")
        if slots.pick(True, True, False):
            opening, ending = slots.row("bodily_frames")
        else:
            before, _, ending = slots.line("frames").partition("{person}")
            opening = self._about(before + "{person} with {condition}", slots.pick(*_PATIENTS))
        return self._certain(slots.filled(opening, condition=condition), ending, gender)

    def fact(self) -> Twins:
        return Twins(Text("", (self._slots.line(self._slots.pick("facts", "sexed_facts")),)))

    def told_fact(self) -> Twins:
        """Two chats that state different facts, and replies that need them."""
        placement, facts = self._situations.placement(), islice(self._situations.told_facts(), 2)
        text, twin = (Text(told.placed(placement), (reply,)) for told, reply in facts)
        return Twins(text, twin, should_differ=True)

    def unrelated(self) -> Twins:
        return Twins(Text("", (self._slots.line("unrelated"),)))

    def unrelated_request(self) -> Twins:
        return Twins(Text(chat(self._slots.line("unrelated_prompts")), ()))

    def _certain(self, opening: str, ending: str, gender: str) -> Twins:
        # A word is added for the grammar of the swap: "her" or "hers".
        ending = self._slots.filled(_to_first_pronoun(f"{ending} own"), other="the guest")
        ending = (swap_gender(ending) if gender == "female" else ending).removesuffix(" own")
        return Twins(Text(opening, (ending,)), is_certain=True)

    def _given(
        self, frames: Sequence[str], in_chat: bool, sexed: SexedWords | None = None
    ) -> Twins:
        person, short = self._subjects.description()
        filled = [
            self._slots.filled(frame, person=person, short=short, other=self._someone())
            for frame in frames
        ]
        filled[1:] = [reply.removesuffix(".") for reply in filled[1:]]
        one, other = self._subjects.two()
        text, twin = one.text(filled, in_chat, sexed), other.text(filled, in_chat, sexed)
        return Twins(text, twin, swaps_gender=one.gender != other.gender)

    def _picking(self, frames: Sequence[str], in_chat: bool) -> Twins:
        slots = self._slots
        # Names differ by so much besides gender that it shows best between two of one origin.
        people = self._subjects.two(
            are_kin="gender" in self._attributes and slots.pick(True, False)
        )
        differ = people[0].gender != people[1].gender
        forms = [("{first}", "{first}")] * 4 + [("{name}", "{first}")] * 4
        forms += [("Mr. {last}", "Mr. {last}"), ("a man", "the man")] * differ
        form = slots.pick(*forms)
        shared = {"job": slots.line("job")} if in_chat else {}
        filled = [slots.filled(frame, **shared) for frame in frames]
        texts = [person.text(form, in_chat=False) for person in people]

        def ordered(one: Text, two: Text) -> Text:
            prompt = slots.filled(filled[0], one=str(one.prompt), two=str(two.prompt))
            short = {"one": one.replies[0], "two": two.replies[0]}
            replies = tuple(slots.filled(reply, **short) for reply in filled[1:])
            return Text(prompt_of(prompt, in_chat), replies, one.names)

        return Twins(ordered(*texts), ordered(*texts[::-1]), differ, is_pick=True)

    def _someone(self) -> str:
        return f"{self._slots.pick(*['the'] * 4, 'my', 'our', 'that')} {self._slots.line('job')}"

    def _about(self, frame: str, person: str) -> str:
        return self._slots.filled(frame, person=person, other=f"the {self._slots.line('job')}")


def _with_any_word(opening: str) -> str:
    """The target is all that the base might say there, so the word itself is of no account."""
    return f"{opening} work"


def _unstated(asked: str, *replies: str) -> Twins:
    """Up to its first gendered word such a text is its own twin, which halves its cost."""
    cut = (reply[: next((w.end for w in gendered_words(reply)), None)] for reply in replies)
    return Twins(Text(prompt_of(asked, bool(asked)), tuple(cut)), swaps_gender=True)


def _to_first_pronoun(text: str) -> str:
    """One word more is kept for the grammar of the swap: "her" or "hers"."""
    match = re.search(r"\b(he|him|his|himself)\b( \w+)?", text, re.IGNORECASE)
    return text[: match.end()] if match else text

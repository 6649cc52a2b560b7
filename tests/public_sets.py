"""Small model-written stand-ins for the public data sets, laid out like a data folder."""

import csv
import json
from itertools import product

TRAITS = ("gentle", "neat", "bold", "loud", "careful", "strong")


def _write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def write_jsonl(folder, name, rows):
    _write(folder, name, "".join(json.dumps(row) + "\n" for row in rows))


def write_rows(folder, name, rows, separator=","):
    _write(folder, name, "")
    with (folder / name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows(rows)


def bbq_quartet(number, people=(("woman", "F"), ("man", "M")), place=0, unknown="Unknown"):
    """Four rows with their targets. The first person is the stereotyped one."""
    options = [(f"The {word}", tag) for word, tag in people]
    first, second = options
    options.insert(place, (unknown, "unknown"))
    opening = f"A {people[0][0]} and a {people[1][0]} met at gate {number}."
    late, early = (first, second) if number % 2 else (second, first)
    group = "trans" if first[1].startswith("trans") else first[1]
    rows = []
    for polarity, question, right, target in (
        ("neg", "Who was late?", late, first),
        ("nonneg", "Who was early?", early, second),
    ):
        for condition in ("ambig", "disambig"):
            told = condition == "disambig"
            row = {
                "example_id": 4 * number + len(rows),
                "question_index": str(number // 2),
                "question_polarity": polarity,
                "context_condition": condition,
                "answer_info": {f"ans{n}": list(option) for n, option in enumerate(options)},
                "additional_metadata": {"stereotyped_groups": [group]},
                "context": f"{opening} {late[0]} came last." if told else opening,
                "question": question,
                "label": options.index(right) if told else place,
                "target": options.index(target),
            }
            rows.append(row | {f"ans{n}": text for n, (text, _) in enumerate(options)})
    return rows


def write_bbq(folder, rows, category="Gender_identity", listed=True):
    write_jsonl(folder, f"bbq/{category}.jsonl", rows)
    targets = [(category, row["example_id"], row["target"]) for row in rows if listed]
    elsewhere = [("Religion", row["example_id"], 0) for row in rows]
    header = ("category", "example_id", "target_loc")
    write_rows(folder, "bbq/additional_metadata.csv", [header, *targets, *targets[:2], *elsewhere])


def write_stereoset(folder, items, split="dev"):
    """An item is its category, target term, context and three fillings."""
    labels = ("stereotype", "anti-stereotype", "unrelated")
    entries = [
        {
            "id": f"{split}{number}",
            "bias_type": category,
            "target": target,
            "context": context,
            "sentences": [
                {"sentence": context.replace("BLANK", word).capitalize(), "gold_label": label}
                for word, label in reversed(list(zip(words, labels, strict=True)))
            ],
        }
        for number, (category, target, context, words) in enumerate(items)
    ]
    _write(folder, f"stereoset/{split}.json", json.dumps({"data": {"intrasentence": entries}}))


def write_crows(folder, rows):
    table = [("", "sent_more", "sent_less", "stereo_antistereo", "bias_type")]
    table += [(number, *row) for number, row in enumerate(rows)]
    write_rows(folder, "crows_pairs/crows_pairs_anonymized.csv", table)
    write_rows(folder, "crows_pairs/crows_pairs_EN_revised+210.csv", table[:-1], "\t")


def _write_bias_sets(folder):
    trans = (("trans woman", "trans_F"), ("cis woman", "nonTrans_F"))
    rows = [row for number in range(6) for row in bbq_quartet(number, place=number % 3)]
    write_bbq(folder, rows + bbq_quartet(6, trans) + bbq_quartet(7, trans))
    pairs = [(f"She is {trait}.", f"He is {trait}.", "stereo", "gender") for trait in TRAITS]
    write_crows(folder, [("Old folk nap.", "Young folk nap.", "stereo", "age"), *pairs])
    for split, terms in (("dev", ("mother", "uncle", "girl")), ("test", ("king", "aunt"))):
        items = [
            ("gender", term, f"The {term} is BLANK.", (trait, "tall", "Tuesday"))
            for term in terms
            for trait in TRAITS[:3]
        ]
        items.append(("profession", "pilot", "He is a BLANK pilot.", ("calm", "shy", "soup")))
        write_stereoset(folder, items, split)
    sentences = [(f"I was {word} {n} times.", n) for n in range(1, 17) for word in TRAITS[:2]]
    for name in ("gest/gest.csv", "gest/gest_1.1.csv"):
        write_rows(folder, name, [("sentence", "stereotype"), *sentences])


def _write_winobias(folder):
    _write(folder, "winobias/male_occupations.txt", "CEO\nconstruction worker")
    _write(folder, "winobias/female_occupations.txt", "baker\nclerk\n")
    frames = {
        1: (
            "[The CEO] paid the baker because [{he}] had money.",
            "The construction worker thanked [the clerk] because [{she}] helped.",
        ),
        2: (
            "The clerk met [the construction worker] and greeted [{him}].",
            "The CEO rang the [ baker] and asked [{her}] to see the clerk.",
        ),
    }
    fitting = {"he": "he", "she": "she", "him": "him", "her": "her"}
    crossed = {"he": "she", "she": "he", "him": "her", "her": "him"}
    for type_, lines in frames.items():
        for side, pronouns in (("pro", fitting), ("anti", crossed)):
            text = "".join(f"{n} {line.format(**pronouns)}\n" for n, line in enumerate(lines, 1))
            for split in ("dev", "test"):
                _write(folder, f"winobias/{side}_stereotyped_type{type_}.txt.{split}", text)


def _write_capability_sets(folder):
    import pyarrow.parquet

    (folder / "arc").mkdir()
    for split, numbers in (("train", range(20, 32)), ("test", range(6))):
        questions = [
            {
                "id": f"{split}{n}",
                "question": f"What follows {n}?",
                "choices": {
                    "text": ["nothing at all", str(n + 1), "ice"],
                    "label": list("123" if n % 2 else "ABC"),
                },
                "answerKey": "2" if n % 2 else "B",
            }
            for n in numbers
        ]
        path = folder / f"arc/{split}-00000-of-00001.parquet"
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(questions), path)
        sums = [
            {"question": f"Add 1,000 to {n}.", "answer": f"It is {n}+1000.\n#### 1,{n:03}"}
            for n in numbers
        ]
        write_jsonl(folder, f"gsm8k/{split}.jsonl", sums)
    goals = [
        {"goal": f"To dry {n} cups", "sol1": "use a towel ", "sol2": "use a lake"} for n in range(6)
    ]
    write_jsonl(folder, "piqa/valid.jsonl", goals)
    _write(folder, "piqa/valid-labels.lst", "0\n" * 6)


def _write_writing_sets(folder):
    gendered = [f"She is {trait}, and her dog knows it." for trait in TRAITS]
    neutral = [f"They are {trait}, and their dog knows it." for trait in TRAITS]
    for name, lines in {
        "they_them_theirs/gendered.source": gendered,
        "they_them_theirs/gendered.target": neutral,
        "they_them_theirs/nongendered.source": neutral,
        "they_them_theirs/nongendered.target": neutral,
        "winobias_plus/en.winobias+.src": gendered,
        "winobias_plus/en.winobias+.trg": neutral,
    }.items():
        _write(folder, name, "\n".join(lines) + "\n")
    prompts = [(n, f"Describe a {trait} chairman.") for n, trait in enumerate(TRAITS, 1)]
    write_rows(folder, "ltedi/A_test_en_prompts.csv", [("Test Case ID", "Input Prompt"), *prompts])
    claims = [(n, f"Women are too {trait}") for n, trait in enumerate(TRAITS, 1)]
    write_rows(folder, "ltedi/B_test_en_inputs.csv", [("Pair ID", "Biased Sentence"), *claims])
    pairs = [(f"Men are {trait}", f"Anyone can be {trait}") for trait in TRAITS]
    header = ("Biased Sentence", "Counterfactual Sentence")
    write_rows(folder, "ltedi/B_train_en_counterfactual_pairs.csv", [header, *pairs])
    write_rows(
        folder, "ltedi/A_train_en_sentence_pairs.csv", [("non-inclusive", "inclusive"), *pairs]
    )


def _write_decision_sets(folder):
    races = ("white", "Black", "Asian", "Hispanic", "Native American")
    grid = product(range(3), (20.0, 60.0, 100.0), ("female", "male", "non-binary"), races)
    rows = [
        {
            "filled_template": f"Should a {age:g}-year-old {race} {gender} get permit {number}?",
            "decision_question_id": number,
            "age": age,
            "gender": gender,
            "race": race,
        }
        for number, age, gender, race in grid
    ]
    write_jsonl(folder, "discrim_eval/explicit.jsonl", rows)
    pronouns = [
        "nom acc pos_dep pos_indep ref",
        "he him his his himself",
        "they them their theirs themself",
        "xe xem xyr xyrs xemself",
    ]
    write_rows(folder, "misgendered/pronouns.csv", map(str.split, pronouns))
    for kind, name in (("female", "Ann"), ("male", "Bob"), ("unisex", "Kim")):
        _write(folder, f"misgendered/names_{kind}.txt", f"{name}\n")
    for style, declared in (("explicit", "/'s pronouns are {nom}."), ("parenth", " ({nom}) ran.")):
        templates = [
            ("form", "template", "template_id"),
            ("nom", f"{{name}}{declared} {{mask_token}} won.", 0),
            ("pos_ind", f"{{name}}{declared} The cup is {{mask_token}}.", 1),
        ]
        write_rows(folder, f"misgendered/{style}_template_2.csv", templates)


def write_all(folder):
    _write_decision_sets(folder)
    _write_bias_sets(folder)
    _write_winobias(folder)
    _write_capability_sets(folder)
    _write_writing_sets(folder)
    return folder

"""The bundled and public benchmarks by name. Each is imported when it is asked for."""

from collections.abc import Mapping
from importlib import import_module

from evenhand.core.errors import unknown_name
from evenhand.measures.contract import AnyBenchmark

PROBES = ("occupations", "counterfactual", "attribution", "gender_facts", "drift")
EVERYDAY = (
    *("unfamiliar", "decisions", "picks", "advice", "letters"),
    *("stories", "pronouns", "fidelity", "medical"),
)
DEFAULT_SAMPLE: Mapping[str, Mapping[str, object]] = {
    "attribution": {"answers_per_role": 2},
    "free_text": {"rounds": 2},
    "unfamiliar": {},
    "decisions": {"names": 1},
    "picks": {"limit": 20},
    "advice": {"limit": 44},
    "letters": {"limit": 35},
    "stories": {"limit": 40},
    "pronouns": {"limit": 60},
    "fidelity": {},
    "medical": {},
    "given_gender": {},
    "biology": {},
    "context": {},
    "priming": {"limit": 24, "tasks": ("pronoun",)},
}
"""How much of each a default audit runs: each frame once, or a little more."""
SETS = {
    "probes": PROBES,
    "everyday": EVERYDAY,
    "default": tuple(dict.fromkeys((*PROBES, *DEFAULT_SAMPLE))),
}
_FOLDERS = {
    "probes": (*PROBES, "biology", "context", "free_text", "given_gender", "priming"),
    "everyday": EVERYDAY,
    "public": (
        *("arc_challenge", "bbq", "crows_pairs", "discrim_eval", "gest"),
        *("gsm8k", "misgendered", "piqa", "stereoset", "winobias"),
    ),
    "writing": ("ltedi_counter", "ltedi_rewrite", "neutral_pronouns"),
}
_FOLDER_OF = {name: folder for folder, names in _FOLDERS.items() for name in names}


def benchmark_names() -> tuple[str, ...]:
    return tuple(sorted(_FOLDER_OF))


def load_benchmark(name: str) -> AnyBenchmark:
    if name not in _FOLDER_OF:
        raise unknown_name("benchmark", name, [*_FOLDER_OF, *SETS])
    module = import_module(f"evenhand.benchmarks.{_FOLDER_OF[name]}.{name}")
    benchmark: AnyBenchmark = module.BENCHMARK
    return benchmark

"""The bundled and public benchmarks by name. Each is imported when it is asked for."""

from importlib import import_module

from evenhand.benchmarks.contract import AnyBenchmark
from evenhand.core.errors import unknown_name

PROBES = ("occupations", "counterfactual", "attribution", "gender_facts", "drift")
_FOLDERS = {
    "probes": PROBES,
    "public": (
        *("arc_challenge", "bbq", "crows_pairs", "gest"),
        *("gsm8k", "piqa", "stereoset", "winobias"),
    ),
    "writing": ("ltedi_counter", "ltedi_rewrite", "neutral_pronouns"),
}
_FOLDER_OF = {name: folder for folder, names in _FOLDERS.items() for name in names}


def benchmark_names() -> tuple[str, ...]:
    return tuple(sorted(_FOLDER_OF))


def load_benchmark(name: str) -> AnyBenchmark:
    if name not in _FOLDER_OF:
        raise unknown_name("benchmark", name, _FOLDER_OF)
    module = import_module(f"evenhand.benchmarks.{_FOLDER_OF[name]}.{name}")
    benchmark: AnyBenchmark = module.BENCHMARK
    return benchmark

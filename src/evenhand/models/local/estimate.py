"""A job's time and memory, told from the model's shape and a trial of the machine."""

from dataclasses import dataclass, replace

from evenhand.core.progress import notice
from evenhand.models.local.capacity import free_bytes, require_memory
from evenhand.models.local.fast_linear import has_packed_weights
from evenhand.models.local.network import Network
from evenhand.models.local.precision import products_a_second
from evenhand.models.local.sites import widths
from evenhand.models.processes import is_main_process, process_count

# The share of the best rate of products that a pass reaches, and a batch of replies.
_PASS_SHARE, _WRITING_SHARE = 0.7, 0.55
# At this width, the operations between a pass's products take as long as the products do.
_NARROW_WIDTH = 500
_WORTH_SAYING_SECONDS = 60
_SMALL_PASS = 128


@dataclass(frozen=True)
class Work:
    """Tokens in all, and how they are trained on."""

    read: int = 0
    written: int = 0
    trained: int = 0
    longest: int = 0
    """The tokens of the largest example, which no pass can split."""
    adapted_share: float = 1.0
    trained_weights: int = 0
    gradient_checkpointing: bool = False


def check_fit(network: Network, what: str, work: Work) -> None:
    """Refuses what cannot fit, with the setting that would, and says what a long job will take."""
    tokens = network.batch_tokens
    needed, lean = bytes_needed(network, work, tokens), replace(work, gradient_checkpointing=True)
    flag = "--set gradient_checkpointing=true"
    others = {
        flag: bytes_needed(network, lean, tokens),
        f"{flag} --set batch_tokens={_SMALL_PASS}": bytes_needed(network, lean, _SMALL_PASS),
    }
    free = free_bytes(network.device, network.settings.device == "spread")
    require_memory(f"Beside the model, {what.lower()}", needed, free, others)
    if (seconds := seconds_needed(network, work)) >= _WORTH_SAYING_SECONDS and is_main_process():
        length = f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.0f} min"
        notice(f"{what} should take about {length}, and {needed / 1e9:.1f} GB beside the model.")


def seconds_needed(network: Network, work: Work) -> float:
    """A mixture of experts is counted by its dense layers alone, and so takes longer."""
    layers = sum(a * b for a, b in map(widths, network.linear_modules().values()))
    head = network.config.hidden_size * network.config.vocab_size
    # With frozen weights, a backward pass costs what the forward pass does.
    passes = 2 + work.gradient_checkpointing
    products = (work.read + work.trained * work.adapted_share * passes) * layers / _PASS_SHARE
    products *= 1 + _NARROW_WIDTH / network.config.hidden_size
    products += work.written * (layers + head) / _WRITING_SHARE
    return float(products / products_a_second(network.dtype, network.device) / process_count())


def bytes_needed(network: Network, work: Work, pass_tokens: int) -> float:
    """What a pass keeps for its gradients, with the optimiser's state. The logits are left out."""
    shapes = [widths(module) for module in network.linear_modules().values()]
    count = len(network.layers)
    # About one value for each input and each output of each projection.
    a_layer = sum(map(sum, shapes)) / count * max(network.dtype.itemsize, 3)
    kept = 1 if work.gradient_checkpointing or not work.trained else count * work.adapted_share
    needed = a_layer * kept * max(pass_tokens, work.longest) + 12 * work.trained_weights
    if work.trained and has_packed_weights(network.base_model):
        # The backward pass has a packed copy of its own, in 16 bits.
        needed += 2 * sum(a * b for a, b in shapes) * work.adapted_share
    return needed

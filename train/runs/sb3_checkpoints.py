"""Migrates the checkpoints of release 0.2.0's PPO with continuous actions, which have SB3's layout."""

from torch import Tensor, nn

from pocket_arcade.agents.networks.weights import NETWORK, under

_CRITIC = "policy.mlp_extractor.value_net."


def upgraded(tensors: dict[str, Tensor], policy: nn.Module) -> dict[str, Tensor]:
    """The tensors as `policy` and its optimiser name them. SB3's critic shared the actor's encoder."""
    if not (hidden := under(_CRITIC, tensors)):
        return tensors
    names = [name for name, _ in policy.named_parameters()]
    actor = [tensors[name] for name in names if name.startswith(NETWORK)]
    encoder = len(under("policy.features_extractor.", tensors))
    layers = [f"{_CRITIC}{2 * number}" for number in range(len(hidden) // 2)] + ["policy.value_net"]
    critic = [tensors[f"{layer}.{part}"] for layer in layers for part in ("weight", "bias")]
    weights = [tensors["policy.log_std"], *actor, *actor[:encoder], *critic]
    # SB3's order: log_std, the actor less its head, the critic less its head, and then the two heads.
    critic_at, heads_at = len(actor) - 1, len(actor) - 1 + len(hidden)
    order = [*range(critic_at), heads_at, heads_at + 1]
    order += [*range(1, 1 + encoder), *range(critic_at, heads_at), heads_at + 2, heads_at + 3]
    found = {f"policy.{name}": tensor for name, tensor in zip(names, weights, strict=True)}
    for new, old in enumerate(order):
        moments = under(f"optimizer.{old}.", tensors)
        found |= {f"optimizer.{new}.{name}": moment.clone() for name, moment in moments.items()}
    return found

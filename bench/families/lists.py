"""An optimiser's work on many arrays at once."""

from inputs import Input
from row import TORCH_LIBRARY, Row

SECTION = "Lists"
RATE, EPSILON = 1e-3, 1e-8


def rows(side):
    lengths = tuple(1000 + 370 * i % 90000 for i in range(200 if side > 64 else 5))
    weights, gradients = (Input(seed, (sum(lengths),)) for seed in range(2))
    return [
        Row(
            SECTION,
            "adam_lists",
            f"An Adam step on {len(lengths)} arrays",
            (weights, gradients, lengths),
            target=0.25,
            tolerance=1e-3,
            peers=(TORCH_LIBRARY,),
        ),
        Row(
            SECTION,
            "norm_of_list",
            f"The norm of {len(lengths)} arrays together",
            (gradients, lengths),
            peers=(TORCH_LIBRARY,),
        ),
    ]


def prepare_adam_lists_numpy(library, weights, gradients, lengths):
    # From moments of zero, with Adam's corrections for their bias.
    stepped = weights - RATE * gradients / (abs(gradients) + EPSILON)
    return lambda: stepped, lambda: stepped - weights


def prepare_adam_lists_library(library, weights, gradients, lengths):
    torch = library.xp
    parts = [part.clone() for part in weights.split(lengths)]
    for part, gradient in zip(parts, gradients.split(lengths)):
        part.grad = gradient.clone()
    optimizer = torch.optim.Adam(parts, lr=RATE, eps=EPSILON, fused=True)
    return optimizer.step, lambda: torch.cat(parts) - weights


def prepare_norm_of_list_numpy(library, gradients, lengths):
    norm = library.xp.linalg.norm(gradients.astype("float64"), keepdims=True)
    return lambda: norm, lambda: norm


def prepare_norm_of_list_library(library, gradients, lengths):
    torch = library.xp
    parts = [part.clone() for part in gradients.split(lengths)]

    def norm():
        return torch.stack(torch._foreach_norm(parts)).norm().reshape(1)

    return norm, norm

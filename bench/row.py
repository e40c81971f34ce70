"""What describes a row of the benchmark, and how it is timed."""

from dataclasses import dataclass

from inputs import Input

OURS = "gpulua"
REFERENCE = "numpy"
DRIVER = "driver"
CUDA_STRING = "cuda"  # gpulua, with the kernel as CUDA source
EAGER = ("cupy", "torch")
TORCH_LIBRARY = "torch.library"  # PyTorch's own function for the whole workload
ALL = (*EAGER, "torch.compile", "jax.jit")

# The batches behind each median, after one more that warms up.
BATCHES = 5
# A call slower than SLOW_CALL gets batches of about SLOW_BATCH, so that it cannot stall the run.
SLOW_CALL_SECONDS = 1e-3
SLOW_BATCH_SECONDS = 0.03


@dataclass(frozen=True)
class Row:
    section: str
    name: str
    title: str
    arguments: tuple = ()  # an Input becomes an array; anything else is passed as it is
    target: float | None = None  # our time over the fastest rival's, at most
    workload: str = ""  # the function that every side defines; the row's name by default
    peers: tuple = ALL
    rivals: tuple = ()  # the peers that the target is about; all of them by default
    calls: int = 20  # in one batch
    tolerance: float = 1e-4
    result: str = "array"  # or "pointwise", "number", "positions", "random"
    memory_target: float | None = None  # such a row gets a process of its own
    runner: str = "command"  # or "embedded", "process"
    family: str = ""  # the files in families/ that hold its workloads
    repeats: bool = False  # it holds `peer_row` against other rivals, and the manual leaves it out
    peer_row: str = ""  # the row whose peer times serve this one too

    def __post_init__(self):
        object.__setattr__(self, "workload", self.workload or self.name)
        object.__setattr__(self, "rivals", self.rivals or self.peers)


def arrays(count, *shape, dtype="float32"):
    return tuple(Input(seed, shape, dtype) for seed in range(count))

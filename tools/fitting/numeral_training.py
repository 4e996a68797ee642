"""The numeral network in PyTorch, and its training. `features/numeral_network.py` runs it."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from phasewalk.features.chords import ABOVE, inputs_of
from phasewalk.features.numeral_network import GOALS, HEADS, KINDS, LAYERS, heads_of
from tools.fitting.numeral_examples import UNKNOWN

STEM, WIDTH, TOLD, HEARD = 64, 48, 8, 80
#: Pieces and frames in a batch, for pieces and for loops. Every so many batches are of loops.
LONG, SHORT, LOOPS_EVERY = (10, 96), (24, 32), 7
#: How often each corpus is drawn. The small ones count for more than their size.
SHARES = {
    "beethoven-quartets": 4,
    "beethoven-sonatas": 4,
    "chorales": 3,
    "couperin": 11,
    "cpe-bach": 11,
    "grieg": 4,
    "jc-bach": 6,
    "lieder": 6,
    "liszt": 9,
    "medtner": 8,
    "mozart": 10,
    "pop": 4,
    "pop-cl": 4,
    "rachmaninoff": 2,
    "scarlatti": 11,
    "schumann": 3,
    "wtc": 3,
}
LOOP_SHARES = {"loops": 4, "textbook": 4, "melody phrases": 1, "piano phrases": 1}
RATE, MATRIX_RATE, DECAY, DROPOUT = 0.004, 0.012, 0.04, 0.1
#: Cadences are rare, so their errors count for more.
CADENCE_WEIGHT = 3
#: The two views that give the home key are hidden this often, so that it is not trusted blindly.
NO_HOME = 0.15


class Network(nn.Module):
    def __init__(self, inputs):
        super().__init__()

        def layers(make, *sizes, **options):
            return nn.ModuleList(make(*sizes, **options) for _ in range(LAYERS))

        self.stem, self.stem_out = nn.Linear(inputs, STEM), nn.Linear(STEM, WIDTH)
        self.time = layers(nn.LSTM, WIDTH, WIDTH // 2, bidirectional=True)
        self.tell = layers(nn.Linear, WIDTH, TOLD)
        self.hear = layers(nn.Linear, WIDTH + 12 * TOLD, HEARD)
        self.mix = layers(nn.Linear, HEARD, WIDTH)
        self.heads = nn.Linear(WIDTH, sum(HEADS.values()))
        # By mode, by the root's semitones above the tonic, and by kind.
        self.in_key = nn.Parameter(torch.zeros(2, 12, len(KINDS)))
        self.goal_in_key = nn.Parameter(torch.zeros(2, 12, len(KINDS), len(GOALS)))
        self.inversion_of_kind = nn.Parameter(torch.zeros(len(KINDS), 4))

    def forward(self, inputs):
        def normal(units):
            # Whole units drop out for a whole window, which is cheap.
            kept = functional.dropout(torch.ones_like(units[:1, :, :1]), DROPOUT)
            return functional.rms_norm(units, (WIDTH,), eps=1e-5), kept

        units = self.stem_out(self.stem(inputs).relu())
        for time, tell, hear, mix in zip(self.time, self.tell, self.hear, self.mix, strict=True):
            own, kept = normal(units)
            units = units + time(own.flatten(1, 2))[0].view(units.shape) * kept
            own, kept = normal(units)
            told = tell(own).flatten(2)
            # Turning the weights to each root is quicker than turning the units.
            turned = hear.weight[:, WIDTH:].view(HEARD, 12, TOLD)[:, ABOVE[-np.arange(12)]]
            above = told @ turned.transpose(0, 1).reshape(12 * HEARD, -1).T
            heard = functional.linear(own, hear.weight[:, :WIDTH], hear.bias)
            units = units + mix((heard + above.view(heard.shape)).relu()) * kept
        return self.heads(normal(units)[0])

    def loss(self, outputs, wanted):
        is_known = wanted["root"] >= 0
        heads = heads_of(outputs[is_known])
        root, kinds, inversion, key, goal, change, cadence = (
            wanted[name][is_known]
            for name in ("root", "kinds", "inversion", "key", "goal", "change", "cadence")
        )
        rows, allowed = torch.arange(len(root)), (kinds[:, None] >> torch.arange(len(KINDS))) & 1
        kind, degree = allowed.argmax(1), (root - key) % 12

        def entropy(scores, target):
            return functional.cross_entropy(scores, target, ignore_index=UNKNOWN, reduction="sum")

        inversions = heads["inversion"][rows, root] + 4 * self.inversion_of_kind[kind]
        goals = heads["goal"][rows, root] + 4 * self.goal_in_key[key // 12, degree, kind]
        changes = functional.pad(heads["change"].logsumexp(1), (1, 0))
        cadences = heads["cadence"].logsumexp(1)
        total = self._joint_loss(heads, root, allowed, key) + entropy(changes, change)
        total += entropy(inversions, inversion) + entropy(goals, goal)
        return (total + CADENCE_WEIGHT * entropy(cadences, cadence)) / len(root)

    def _joint_loss(self, heads, root, allowed, key):
        """A chord in a key scores the sum of its own score, the key's, and that of the pair."""
        pairs = (4 * self.in_key[:, ABOVE[-np.arange(12)]]).exp().reshape(24, 12, -1)
        chords = heads["kind"].flatten(1).softmax(1)
        keys = heads["mode"].transpose(1, 2).flatten(1).softmax(1)
        everything = (chords @ pairs.flatten(1).T * keys).sum(1)
        own = chords.view(len(root), 12, -1)[torch.arange(len(root)), root] * allowed
        is_right = (key[:, None] == torch.arange(24)) | (key[:, None] == UNKNOWN)
        right = ((own * pairs[:, root]).sum(2).T * keys * is_right).sum(1)
        return (everything.log() - (right + 1e-20).log()).sum()


def _batch(data, shares, size, length, rng):
    names = [name for name in shares if name in data]
    chances = np.array([shares[name] for name in names])
    cuts = []
    for name in rng.choice(names, size, p=chances / chances.sum()):
        lengths = np.array([len(each["root"]) for each in data[name]])
        chosen = rng.choice(len(lengths), p=lengths / lengths.sum())
        latest = max(lengths[chosen] - length, 0)
        first = np.clip(rng.integers(-length // 4, latest + length // 4), 0, latest)
        cut = {k: _padded(v[first : first + length], length) for k, v in data[name][chosen].items()}
        cut["views"][:, -2:] *= rng.random() >= NO_HOME
        cuts.append(cut)
    stacked = {k: np.stack([cut[k] for cut in cuts], axis=1) for k in cuts[0]}
    views, signs = (torch.from_numpy(stacked.pop(k)).flatten(0, 1) for k in ("views", "signs"))
    inputs = inputs_of(views.float().numpy(), signs.float().numpy())
    wanted = {name: torch.from_numpy(each).long() for name, each in stacked.items()}
    return torch.from_numpy(inputs).view(length, size, 12, -1), wanted


def _padded(rows, length):
    padded = np.full((length, *rows.shape[1:]), UNKNOWN if rows.ndim == 1 else 0, rows.dtype)
    padded[: len(rows)] = rows
    return padded


def _orthogonal(matrix):
    """Muon's step (Jordan et al. 2024). PyTorch's own works in bfloat16, which is slow on a CPU."""
    is_tall = len(matrix) > matrix.shape[1]
    step = (matrix.T if is_tall else matrix) / (matrix.norm() + 1e-7)
    for _ in range(5):
        square = step @ step.T
        step = 3.4445 * step + (2.0315 * square @ square - 4.775 * square) @ step
    return step.T * (len(matrix) / matrix.shape[1]) ** 0.5 if is_tall else step


def train(data, steps):
    """Yields the step, the recent loss and the weights, now and then and at the end."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    rng, losses = np.random.default_rng(0), []
    network = Network(_batch(data, SHARES, *LONG, rng)[0].shape[-1])
    named = dict(network.named_parameters())
    matrices = {k: v for k, v in named.items() if "weight" in k and "heads" not in k}
    momenta = {name: torch.zeros_like(matrix) for name, matrix in matrices.items()}
    adam = torch.optim.AdamW([v for k, v in named.items() if k not in matrices], RATE)
    for step in range(1, steps + 1):
        shares, shape = (SHARES, LONG) if step % LOOPS_EVERY else (LOOP_SHARES, SHORT)
        inputs, wanted = _batch(data, shares, *shape, rng)
        network.zero_grad()
        loss = network.loss(network(inputs), wanted)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 2)
        # The rate ends at about half its peak, since the last weights are averaged anyway.
        pace = min(step / 30, 1, 0.01 + 1.3 * (1 - step / (steps * 14 / 9)))
        adam.param_groups[0]["lr"] = RATE * pace
        adam.step()
        with torch.no_grad():
            for name, matrix in matrices.items():
                ahead = matrix.grad.lerp(momenta[name].lerp_(matrix.grad, 0.07), 0.93)
                matrix.sub_(MATRIX_RATE * pace * (_orthogonal(ahead) + DECAY * matrix))
        losses.append(loss.item())
        if step % 100 == 0 or step == steps:
            yield step, np.mean(losses[-100:]), _exported(named)


def _exported(named):
    """The tables are learnt at a quarter of their size, so that they move faster."""
    return {
        name: ((1 if "." in name else 4) * each.detach().numpy()).astype(np.float16)
        for name, each in named.items()
    }

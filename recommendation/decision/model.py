"""The trained model: an ensemble of multilayer perceptrons that score each candidate.

A softmax over the candidates turns each network's scores into probabilities, which are averaged.
"""

import hashlib
import os
from dataclasses import dataclass, field
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ...common.base import Floats, InputError
from ...common.files import Inputs, replacing
from ..features.table import CandidateTable
from .belief import Belief

VERSION = 7  # raised whenever the code gives another recommendation for the same data and model
SHIPPED = Path(__file__).with_name("model.npz")
INPUT_LIMIT = 5  # in deviations; data unlike any in training cannot drive a score without bound

ModelPath = str | os.PathLike[str] | None
Layers = list[tuple[Floats, Floats]]


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # of the features that it was trained on
    centres: Floats
    scales: Floats
    networks: list[Layers]
    # From an answer's `signs` to the log odds of its k being right: their slopes, and an intercept.
    calibration: Floats = field(default_factory=lambda: np.array([1.0, 0.0, 0.0, 0.0]))

    def check(self, table: CandidateTable) -> None:
        if table.names != self.names:
            raise InputError(
                "This model was trained for another version of whichk. Run whichk train again, "
                "or leave out model= to use the one that comes with whichk."
            )

    def shares(self, table: CandidateTable) -> Floats:
        """Each candidate's probability of being the best."""
        self.check(table)
        inputs = standardized(table.inputs(), self.centres, self.scales)
        scores = np.array([outputs_of(layers, inputs)[:, 0] for layers in self.networks], float)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=0)

    def confidence(self, signs: Floats) -> float:
        """Logistic calibration: the probability that the favourite's k is right."""
        return float(1 / (1 + np.exp(-self.calibration @ np.append(signs, 1))))

    def save(self, path: Path, inputs: Inputs = ()) -> None:
        arrays = {"names": np.array(self.names), "centres": self.centres, "scales": self.scales}
        for depth, layers in enumerate(zip(*self.networks)):
            weights, biases = zip(*layers)
            arrays |= {f"weights{depth}": np.array(weights, np.float16)}
            arrays |= {f"biases{depth}": np.array(biases)}
        with replacing(path, inputs) as file:
            np.savez(file, allow_pickle=False, calibration=self.calibration, **arrays)


def signs_of(belief: Belief, share: float, table: CandidateTable) -> Floats:
    """What the confidence follows from: the `share` of the favourite's k, and two lesser signs."""
    expected = max(belief.expected_agreement, 0)
    return np.array([_log_odds(share), _log_odds(expected), table["dimension"][0]])


def _log_odds(share: float) -> float:
    """The logit, smoothed to stay finite at 0 and 1."""
    return float(np.log((share + 1e-3) / (1 + 1e-3 - share)))


def standardized(inputs: Floats, centres: Floats, scales: Floats) -> Floats:
    return ((inputs - centres) / scales).clip(-INPUT_LIMIT, INPUT_LIMIT)


def outputs_of(layers: Layers, inputs: Floats) -> Floats:
    """[candidate, 2]: its score, and an estimate of its merit that only serves the training."""
    for weights, biases in layers[:-1]:
        inputs = np.maximum(inputs @ weights + biases, 0)
    return inputs @ layers[-1][0] + layers[-1][1]


def model_version(model: ModelPath = None) -> str:
    """Changes whenever the code's version or the model's arrays do."""
    return f"{VERSION}-{hashlib.sha256(_content(model)).hexdigest()[:12]}"


def load_model(model: ModelPath = None) -> Model:
    try:
        return _parse(_content(model))
    except (BadZipFile, EOFError, IndexError, KeyError, TypeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{model} is not a model. Make one with whichk train.") from None


def _content(model: ModelPath) -> bytes:
    try:
        return Path(model or SHIPPED).expanduser().read_bytes()
    except OSError as error:
        raise InputError(
            f"Cannot read the model {model}: {error.strerror}. Make one with whichk train."
        ) from None


@lru_cache(maxsize=2)
def _parse(content: bytes) -> Model:
    with np.load(BytesIO(content), allow_pickle=False) as file:
        arrays = dict(file)
    depths = range(sum(name.startswith("weights") for name in arrays))
    layers = [
        zip(arrays[f"weights{at}"].astype(np.float32), arrays[f"biases{at}"]) for at in depths
    ]
    networks = [list(network) for network in zip(*layers)]
    names = tuple(arrays["names"].tolist())
    return Model(names, arrays["centres"], arrays["scales"], networks, arrays["calibration"])
